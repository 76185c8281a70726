"""The figures that Yao et al. (ACL 2021) report, in the order of `SETS`. None stands where they give none."""

Row = tuple[float | None, ...]

TABLE_3: dict[str, Row] = {
    "HIF+DT": (96.0, 96.4, 87.5, 54.9, 80.1, 74.2),
    "HIF+KAT (ID3)": (95.8, 96.6, 88.2, 51.6, 79.0, 79.5),
    "HIF+KAT (XGB)": (90.6, 93.3, 87.9, 41.5, 80.3, 79.5),
    "HIF+LN": (77.9, 21.0, 54.7, 41.6, None, 78.5),
    "HIF+LR": (84.2, 87.1, 84.6, 46.5, None, 68.1),
    "HIF-ALONE": (94.6, 96.1, 82.9, 45.6, 73.5, 63.2),
    "HIF-WBOW": (93.0, 92.7, 75.4, 43.2, 47.9, 43.7),
    "HIF-EMB": (91.1, 90.9, 76.6, 30.8, 53.9, 46.8),
    "String measures alone": (92.3, 93.7, 85.1, 50.6, 65.6, 71.1),  # Magellan
}

TABLE_4: dict[str, Row] = {
    "Training HIF": (344, 819, 1085, None, None, None),
    "Scoring the test pairs": (0.4, 1.0, 1.4, None, None, None),
}

TABLE_5: dict[str, Row] = {
    "HIF+DT": (95.5, 97.6, 91.7, 60.0, 87.8, 77.1),
    "HIF+KAT (ID3)": (95.9, 98.1, 90.2, 59.3, 89.7, 80.5),
    "HIF+KAT (XGB)": (95.5, 98.1, 90.1, 63.3, 89.3, 80.4),
}
