"""What each kind of data becomes. These need no server."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import localmass as lm

# 2 chains of 3 draws, of a scalar and of a 2 x 2 matrix.
MU = np.arange(6.0).reshape(2, 3)
W = 100 + np.arange(24.0).reshape(2, 3, 2, 2)
ROWS = np.hstack([MU.reshape(6, 1), W.reshape(6, 4)])
NAMED = lm.with_variables(lm.draws(ROWS.reshape(2, 3, 5)), {"mu": (), "w": (2, 2)})


def dataset():
    return xr.Dataset(
        {"mu": (("chain", "draw"), MU), "w": (("chain", "draw", "i", "j"), W)},
        coords={"chain": [0, 1], "draw": [0, 1, 2]},
    )


def stan_frame(element="w[{},{}]"):
    """As CmdStanPy gives it: from 1, column by column, with the sampler's own."""
    columns = {"chain__": [1, 1, 1, 2, 2, 2], "lp__": -1.0, "mu": MU.ravel()}
    for j in (0, 1):
        for i in (0, 1):
            columns[element.format(i + 1, j + 1)] = W[:, :, i, j].ravel()
    return pd.DataFrame(columns)


def names(measure):
    return [variable.name for variable in measure.variables]


def without_labels(measure):
    return lm.with_variables(measure, {v.name: v.shape for v in measure.variables})


def test_an_arrays_axes_are_chains_draws_and_parameters():
    for shape, columns, chains in [
        ((6,), 1, [6]),
        ((3, 2), 2, [3]),
        ((2, 3, 1), 1, [3, 3]),
    ]:
        draws = lm.draws(MU.reshape(shape)).draws
        assert draws.values.values == [0, 1, 2, 3, 4, 5]
        assert (draws.values.columns, draws.chain_lengths) == (columns, chains)


@pytest.mark.parametrize(
    "data",
    [
        dataset(),
        dataset().transpose("i", "draw", "j", "chain"),
        dataset().stack(sample=("chain", "draw")),
        dataset().stack(sample=("chain", "draw")).isel(sample=[4, 1, 0, 5, 3, 2]),
        dataset().to_dataframe(["chain", "draw", "i", "j"]),
        dataset().to_dataframe(["chain", "draw", "i", "j"]).reset_index(),
        stan_frame(),
        stan_frame("w.{}.{}"),
        stan_frame().iloc[[0, 3, 1, 4, 2, 5]],
        stan_frame().rename(columns={"chain__": "chain"}).set_index("chain"),
        stan_frame().convert_dtypes(),
    ],
)
def test_every_form_of_one_sample_gives_one_measure(data):
    assert without_labels(lm.draws(data)) == NAMED


def test_arviz_data_gives_the_group_asked_for():
    arviz = pytest.importorskip("arviz")
    groups = {"posterior": dataset(), "prior": dataset()[["mu"]]}
    if arviz.__version__.startswith("0."):
        data = arviz.InferenceData(**groups)
    else:
        data = xr.DataTree.from_dict(groups)
    assert lm.draws(data) == lm.draws(data.posterior) == lm.draws(dataset())
    assert names(lm.draws(data, group="prior")) == ["mu"]
    with pytest.raises(ValueError, match=r"no group 'warmup'.*posterior"):
        lm.draws(data, group="warmup")


def test_single_variables_keep_their_names():
    assert lm.draws(dataset()["w"]) == lm.draws(dataset(), select="w")
    assert lm.draws(stan_frame()["mu"]) == lm.draws({"mu": MU.ravel()})
    assert lm.draws(pd.DataFrame(ROWS)) == lm.draws(ROWS)


def test_columns_that_are_no_whole_array_stay_apart():
    columns = ["a[1]", "a[3]", "b[2]", "Sepal.Length", "c", "c.1"]
    assert names(lm.draws(pd.DataFrame([range(6)], columns=columns))) == columns


def test_missing_values_are_refused_or_dropped_with_their_weights():
    frame = pd.DataFrame({"a": [1, 2, 3], "b": pd.array([4, None, 6], "Int64")})
    with pytest.raises(ValueError, match="b lacks a value in row 1"):
        lm.draws(frame)
    with pytest.raises(ValueError, match="row 2"):
        lm.draws(np.ma.masked_equal([1, 2, -999], -999))
    draws = lm.draws(frame, drop_missing=True, log_weights=[7, 8, 9]).draws
    assert (draws.values.values, draws.log_weights) == ([1, 4, 3, 6], [7, 9])
    assert lm.draws(frame, select=["a"]).draws.values.rows == 3


@pytest.mark.parametrize(
    ("data", "options", "words"),
    [
        (pd.DataFrame({"a": [1], "kind": ["x2"]}), {}, "kind is not numbers"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), {}, "two columns"),
        ({"a": [1, 2], "b": [1]}, {}, "same number of draws"),
        ({"a": [1]}, {"select": "b"}, r"no variable 'b', only \['a'\]"),
        ([1, 2], {"log_weights": [0]}, "1 log_weights for 2 draws"),
        (xr.Dataset({"a": ("time", [1])}), {}, "chain and draw"),
        (W, {}, "three axes"),
        (0.5, {}, "one value"),
        (["draws"], {}, "not numbers"),
        ({}, {}, "no variables"),
    ],
)
def test_bad_data_is_named(data, options, words):
    with pytest.raises(ValueError, match=words):
        lm.draws(data, **options)


def test_a_likelier_order_of_axes_is_named_but_not_taken():
    with pytest.warns(lm.ReadWarning, match="1000 chains of 4 draws"):
        assert len(lm.draws(np.zeros((1000, 4, 2))).draws.chain_lengths) == 1000


def test_labels_travel_with_a_dataset():
    days = np.array(["2020-02-28", "2020-03-01T10:00"], "datetime64[ns]")
    for keys, labels in [
        (["Choate", "a, b"], ["t[Choate]", "t['a, b']"]),
        ([1, 2], ["t['1']", "t['2']"]),
        ([2001, 1999], ["t[2001]", "t[1999]"]),
        ([0.1, 20.0], ["t[0.1]", "t[20]"]),
        (days, ["t[2020-02-28]", "t[2020-03-01 10:00:00]"]),
        ([1e-4, 1e5], ["t[0.0001]", "t[100000]"]),
        ([True, False], ["t[True]", "t[False]"]),
        ([0, 1], []),
    ]:
        data = xr.Dataset({"t": (("draw", "k"), [[5.0, 6.0]])}, coords={"k": keys})
        variable = lm.draws(data).variables[0]
        assert (variable.labels, variable.dimensions) == (labels, ["k"])
        for label, value in zip(labels, [5, 6], strict=False):
            assert lm.draws(data, select=label).draws.values.values == [value]


def test_an_audit_and_a_comparison_go_by_labels(client):
    random = np.random.default_rng(1)
    values = random.normal(10 * np.arange(6).reshape(3, 2), size=(2, 400, 3, 2))
    first = xr.Dataset(
        {"t": (("chain", "draw", "county", "term"), values)},
        coords={"county": ["b", "c", "a"], "term": ["x", "y"]},
    )
    second = first.sortby("county").transpose("term", ...)
    audit = client.audit(first, second, every_coordinate=True)
    assert audit.verdict == "kept"
    assert audit.findings.name[:2] == ["t[0,0]", "t[0,1]"]
    assert audit.findings.label[:2] == ["t[b,x]", "t[b,y]"]
    with pytest.warns(lm.ServiceWarning, match="lacks"):
        assert client.audit(first, second.isel(county=[0, 1])).target_only == [
            "t[c,x]",
            "t[c,y]",
        ]
    center = 10 * np.arange(6)
    bounds = client.re_kl_bounds(first, second, [2.5], center=center)
    inside = np.linalg.norm(values.reshape(-1, 6) - center, axis=1) < 2.5
    assert bounds.approximation.mass == pytest.approx([inside.mean()])


def test_a_files_name_is_not_taken_for_draws():
    with pytest.raises(TypeError, match="read the file first"):
        lm.draws("posterior.json")
