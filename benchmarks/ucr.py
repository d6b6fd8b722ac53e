"""Prints the accuracy of the nearest neighbour under DTW on the UCR and UEA sets in aeon."""

import time

import numpy as np
from aeon import datasets
from aeon.classification.distance_based import KNeighborsTimeSeriesClassifier

import howfar as hf

LOADERS = {
    "GunPoint": datasets.load_gunpoint,
    "ArrowHead": datasets.load_arrow_head,
    "ItalyPowerDemand": datasets.load_italy_power_demand,
    "BasicMotions": datasets.load_basic_motions,
}


def by_howfar(train: np.ndarray, labels: np.ndarray, test: np.ndarray) -> np.ndarray:
    queries, items = (side.transpose(0, 2, 1) for side in (test, train))  # aeon has channels first
    return labels[hf.nearest(queries, items, "dtw", k=1, workers=1).indices[:, 0]]


def by_aeon(train: np.ndarray, labels: np.ndarray, test: np.ndarray) -> np.ndarray:
    return KNeighborsTimeSeriesClassifier(distance="dtw").fit(train, labels).predict(test)


if __name__ == "__main__":
    for name, load in LOADERS.items():
        (train, labels), (test, truth) = load(split="train"), load(split="test")
        for predict in (by_howfar, by_aeon):
            predict(train, labels, test)  # compiles
            start = time.perf_counter()
            accuracy = np.mean(predict(train, labels, test) == truth)
            print(
                f"{name} {predict.__name__}: {accuracy:.4f} in {time.perf_counter() - start:.3f} s"
            )
