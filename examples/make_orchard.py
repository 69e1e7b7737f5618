"""Write orchard.csv, an invented season on 1,000 orchard plots, from known linear equations."""

from pathlib import Path

import numpy as np
import pandas as pd

ROWS = 1000


def orchard() -> pd.DataFrame:
    normal = np.random.default_rng(0).normal
    rain = normal(600, 90, ROWS)
    irrigation = normal(200, 45, ROWS)
    sunshine = normal(1500, 140, ROWS)
    hives = normal(6, 1.2, ROWS)
    moisture = 0.03 * rain + 0.05 * irrigation + normal(0, 2, ROWS)
    mildew = 8 + 0.9 * moisture - 0.01 * sunshine + normal(0, 2.5, ROWS)
    fruit_set = 12 + 3 * hives + normal(0, 3, ROWS)
    harvest = 10 + 0.8 * moisture - 0.6 * mildew + 0.7 * fruit_set + normal(0, 2.5, ROWS)
    sugar = 4 + 0.006 * sunshine + normal(0, 0.7, ROWS)
    revenue = -12 + 0.5 * harvest + 1.2 * sugar + normal(0, 1.5, ROWS)
    columns = {
        "rain": rain,
        "irrigation": irrigation,
        "sunshine": sunshine,
        "hive_density": hives,
        "soil_moisture": moisture,
        "mildew": mildew,
        "fruit_set": fruit_set,
        "harvest": harvest,
        "sugar": sugar,
        "revenue": revenue,
    }
    return pd.DataFrame(columns).round(2)


if __name__ == "__main__":
    orchard().to_csv(Path(__file__).with_name("orchard.csv"), index=False, lineterminator="\n")
