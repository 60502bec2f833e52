"""xsdba trains one form by month and applies it. monge also measures its error on held-out years."""


def cases():
    import numpy as np
    import xarray as xr
    import xsdba
    from scipy.signal import lfilter

    rng = np.random.default_rng(1)
    for years in (30, 300):
        time = xr.date_range("2000-01-01", periods=360 * years, calendar="360_day", use_cftime=True)
        cycle = 10 * np.cos(time.month * np.pi / 6)
        model, observed, new = (
            xr.DataArray(cycle + spread * lfilter([0.51**0.5], [1, -0.7], rng.normal(size=len(time))),
                         coords={"time": time}, attrs={"units": "K"})
            for spread in (3, 4, 3))

        def correct(form):
            return form.train(observed, model, nquantiles=200, group="time.month").adjust(new).values

        for name, form in (("by_value", xsdba.EmpiricalQuantileMapping),
                           ("by_rank", xsdba.QuantileDeltaMapping),
                           ("blend", xsdba.QuantileDeltaMapping)):
            yield f"correction/{name}/{years}", "xsdba", lambda: correct(form)
