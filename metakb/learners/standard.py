"""The standard learners, gathered for `metakb.learners` to hand out."""

from metakb.learners.base import Learner
from metakb.learners.boosting import GradientBoosting, LightGBM, XGBoost
from metakb.learners.catalogue import STANDARD_CLASS_NAMES, THESIS_NAMES
from metakb.learners.forests import ExtraTrees, RandomForest
from metakb.learners.knn import KNN
from metakb.learners.linear import LDA, Logistic
from metakb.learners.naive_bayes import NaiveBayes
from metakb.learners.nnet import NeuralNet
from metakb.learners.svm import SVM
from metakb.learners.tree import Tree
from metakb.learners.tuned import Tuned

__all__ = [
    "KNN",
    "LDA",
    "STANDARD",
    "SVM",
    "THESIS",
    "ExtraTrees",
    "GradientBoosting",
    "Learner",
    "LightGBM",
    "Logistic",
    "NaiveBayes",
    "NeuralNet",
    "RandomForest",
    "Tree",
    "Tuned",
    "XGBoost",
]

STANDARD: dict[str, type[Learner]] = {
    name: globals()[class_name] for name, class_name in STANDARD_CLASS_NAMES.items()
}
THESIS = {name: STANDARD[name] for name in THESIS_NAMES}
