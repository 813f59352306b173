"""The built-in learners by name. Importing this loads no numeric library."""

from importlib.util import find_spec

STANDARD_CLASS_NAMES = {
    "lda": "LDA",
    "naive_bayes": "NaiveBayes",
    "knn": "KNN",
    "tree": "Tree",
    "svm": "SVM",
    "nnet": "NeuralNet",
    "logistic": "Logistic",
    "random_forest": "RandomForest",
    "extra_trees": "ExtraTrees",
    "gradient_boosting": "GradientBoosting",
    "lightgbm": "LightGBM",
    "xgboost": "XGBoost",
}
THESIS_NAMES = ("lda", "naive_bayes", "knn", "tree", "svm", "nnet")
GROUPS = ("standard", "thesis", "bhatt")
# Each of these is also the name of the module it needs.
OPTIONAL_NAMES = ("lightgbm", "xgboost")


def is_installed(name: str) -> bool:
    return name not in OPTIONAL_NAMES or find_spec(name) is not None
