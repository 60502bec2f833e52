"""pandas only parses the file; the program also checks, groups and sorts its rows."""
import tempfile
from pathlib import Path


def cases():
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(1)

    def owners(row, size):
        return {"id": "u" + pd.Series(row // (2 * size)).astype(str),
                "role": np.where(row // size % 2, "y", "x")}

    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "table.csv"
        for rows in (10_000, 1_000_000):
            for order, row in (("", np.arange(rows)), ("_shuffled", rng.permutation(rows))):
                value = np.sin(row // 1000) + row // 500 % 2 + 4 * rng.random(rows)
                pd.DataFrame({**owners(row, 500), "value": value.round(6)}).to_csv(file, index=False)
                yield f"program/read_samples{order}/{rows}", "pandas", lambda: pd.read_csv(file)

                deaths = (1000 * rng.random(rows)).round(2)
                bins = pd.DataFrame({**owners(row, 100), "age": row % 100, "deaths": deaths})
                bins.to_csv(file, index=False)
                yield f"program/read_bins{order}/{rows}", "pandas", lambda: pd.read_csv(file)
