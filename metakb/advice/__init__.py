"""Meta-learners, their evaluation, active selection and racing."""
