"""One set of tables, which the command and a data frame must both read as stated."""

import io
import math
import warnings

import pandas as pd
import pytest

import localmass as lm

XS = [0.5 + i for i in range(40)]


def numbered(header, numbers):
    return f"{header}\n" + "".join(
        f"{n},{x}\n" for n, x in zip(numbers, XS, strict=True)
    )


def table(text, variables, values, *, chains=None, weights=(), says=None, **options):
    """`variables` are labels or names. `options` are those of lm.draws."""
    return pytest.param(text, options, (variables, values, chains, weights), says)


TURING = "iteration,chain,m,lp,n_steps,is_accept,step_size\n1,1,5,-1,7,true,0.8\n"
COBAYA = "weight,minuslogpost,h,minuslogprior__0,chi2\n2,9,5,1,1\n1,8,6,1,1\n"
GATHERED = (
    "i,.chain,.iteration,.draw,.variable,.value\n"
    "1,1,1,1,t,1\n1,2,1,2,t,4\n2,1,1,1,t,2\n2,2,1,2,t,5\n"
    "NA,1,1,1,mu,3\nNA,2,1,2,mu,6\n"
)
BRMS = '"r[308,Intercept]","r[309,Intercept]",r2,z.real,z.imag\n1,2,3,4,5\n'

TABLES = [
    # Names.
    table("b.1.,b.2.\n1,2\n", ["b.1.", "b.2."], [1, 2]),
    table('"B[2, 1]","B[1, 1]"\n2,1\n', ["B[1, 1]", "B[2, 1]"], [1, 2]),
    table("b[1],b[2]\n1,2\n", ["b[1]"], [1], select="b[1]"),
    table("b.1,b.2\n1,2\n", ["b.2"], [2], select="b[1]", says="count from 0"),
    table("b[2],b[3]\n1,2\n", ["b[3]"], [2], select="b.3"),
    table(BRMS, ["r[308,Intercept]", "r[309,Intercept]"], [1, 2], select="r"),
    table(BRMS, ["r[309,Intercept]"], [2], select="r[309, Intercept]"),
    table(BRMS, ["z.real", "z.imag"], [4, 5], select="z"),
    table("Mu,tau\n1,2\n", ["Mu"], [1], select="mu"),
    table("Mu,mu\n1,2\n", ["mu"], [2], select="mu"),
    # Weights.
    *(
        table(f"x,{name}\n1,-2\n3,-4\n", ["x"], [1, 3], weights=[-2, -4], says=name)
        for name in (".log_weight", "log_weight", "log_weights", "logwt", "LogWt")
    ),
    table("x,logwt\n1,-2\n", ["logwt"], [-2], select="logwt"),
    table("x,weight\n1,2\n", ["x", "weight"], [1, 2], says="weights="),
    table("lp__,log_weight\n1,2\n", ["log_weight"], [2], says="log_weights="),
    table("x,w\n1,2\n", ["x"], [1], weights=[2], log_weights="w"),
    table("x,w\n1,2\n3,0\n", ["x"], [1, 3], weights=[math.log(2), -math.inf], by="w"),
    table("x,log_weight\n1,2\n", ["x", "log_weight"], [1, 2], by="none"),
    table("x,.log_weight\n1,2\n", ["x"], [1], by="none"),
    table(COBAYA, ["h"], [5, 5, 6], says="weighted by weight"),
    table(COBAYA.replace("\n2", "\n0.5"), ["h"], [5, 6], weights=[math.log(0.5), 0]),
    # Bookkeeping.
    table("Chain,iteration,x\n1,1,5\n2,1,7\n1,2,6\n", ["x"], [5, 6, 7], chains=[2, 1]),
    table("chain,draw,x\n0,2,7\n0,0,5\n0,1,6\n", ["x"], [5, 6, 7]),
    table("step,walker,x\n0,0,5\n0,1,7\n1,0,6\n", ["x"], [5, 6, 7], chains=[2, 1]),
    table(".chain,.iteration,.draw,x\nNA,NA,1,5\n", ["x"], [5]),
    table("draw,.draw\n0,1\n1,2\n", ["draw"], [0, 1]),
    table("x,draw\n1,0.5\n", ["x", "draw"], [1, 0.5]),
    table("lp__,draw\n" + "0,0\n0,1\n" * 20, ["draw"], [0, 1] * 20),
    table(TURING, ["m"], [5], says="lp, n_steps, is_accept, step_size"),
    table(TURING, ["lp", "chain"], [-1, 1], select=["lp", "chain"]),
    table("lp,step_size\n1,2\n", ["lp", "step_size"], [1, 2]),
    table("state,posterior,prior,x\n0,-9,-1,5\n", ["x"], [5], says="posterior"),
    table(numbered("n,x", range(0, 4000, 100)), ["x"], XS, says="bookkeeping: n."),
    table(numbered("n,x", [i * i for i in range(40)]), ["x"], XS),
    table(numbered("n,x", [*range(20), *range(20)]), ["x"], XS),
    table(numbered("X,x", [7 * i % 40 for i in range(40)]), ["x"], XS),
    table(numbered(",n,x", [f"{i},{9 * i}" for i in range(40)]), ["x"], XS),
    table("x,diverging\n5,False\n", ["x"], [5], says="diverging"),
    table("rownames,x\n9,5\n4,6\n", ["x"], [5, 6]),
    table("x,model\n5,centred\n", ["x"], [5], says="model"),
    table("lp__,log_p__,log_g__,x\n0,0,0,9\n0,-7,-1,5\n", ["x"], [5]),
    # Long tables.
    table(GATHERED, ["t[1]", "t[2]", "mu"], [1, 2, 3, 4, 5, 6], chains=[1, 1]),
    table(
        ".draw,i,t,mu\n1,1,1,3\n2,1,4,6\n1,2,2,3\n2,2,5,6\n",
        ["t[1]", "t[2]", "mu"],
        [1, 2, 3, 4, 5, 6],
    ),
    table(
        "chain,draw,school,k,t,u\n0,0,A,0,1,3\n0,0,A,1,1,4\n0,0,B,0,2,3\n0,0,B,1,2,4\n"
        "0,1,A,0,5,7\n0,1,A,1,5,8\n0,1,B,0,6,7\n0,1,B,1,6,8\n",
        ["t[A]", "t[B]", "u[0]", "u[1]"],
        [1, 2, 3, 4, 5, 6, 7, 8],
        says="long table",
    ),
    table(
        ".row,dose,.draw,y\n1,0.5,1,0\n1,0.5,2,1\n2,2.5,1,1\n2,2.5,2,1\n",
        ["y[1]", "y[2]"],
        [0, 1, 1, 1],
    ),
    table(
        "Iteration,Chain,Parameter,value\n1,1,b[1],1\n2,1,b[1],3\n1,1,b[2],2\n2,1,b[2],4\n",
        ["b[1]", "b[2]"],
        [1, 2, 3, 4],
    ),
    table("variable,value\na,1\na,3\nb,2\nb,4\n", ["a", "b"], [1, 2, 3, 4]),
    table(
        ".draw,.variable,.value,.log_weight\n1,a,1,-1\n1,b,2,-1\n2,a,3,-2\n2,b,4,-2\n",
        ["a", "b"],
        [1, 2, 3, 4],
        weights=[-1, -2],
    ),
    table(
        ".draw,j,i,B\n1,1,1,1\n1,1,2,2\n1,2,1,3\n1,2,2,4\n2,1,1,5\n2,1,2,6\n2,2,1,7\n"
        "2,2,2,8\n",
        ["B[1,1]", "B[1,2]", "B[2,1]", "B[2,2]"],
        [1, 2, 3, 4, 5, 6, 7, 8],
        says="B[j,i]",
    ),
    table(
        "sample,school,t\n0,A,1\n0,B,2\n1,A,3\n1,B,4\n", ["t[A]", "t[B]"], [1, 2, 3, 4]
    ),
    # Chains that were stacked are no long table.
    table("draw,x\n0,1\n1,2\n0,3\n1,4\n", ["x"], [1, 2, 3, 4]),
    table("draw,k\n0,0\n1,0\n2,1\n0,0\n1,0\n2,0\n", ["k"], [0, 0, 1, 0, 0, 0]),
]


def through_the_command(text, options, folder):
    path = folder / "table.csv"
    path.write_text(text)
    part = ""
    if "by" in options:
        part = f"#weights={options['by']}"
    if "log_weights" in options:
        part = f"#log_weights={options['log_weights']}"
    return lm.read(f"{path}{part}", select=options.get("select"))


def through_a_frame(text, options, _):
    options = {"weights" if key == "by" else key: options[key] for key in options}
    return lm.draws(pd.read_csv(io.StringIO(text)), **options)


@pytest.mark.parametrize(("text", "options", "expected", "says"), TABLES)
def test_both_clients_read_it_as_stated(text, options, expected, says, tmp_path):
    labels, values, chains, weights = expected
    measures = []
    for read in (through_the_command, through_a_frame):
        with warnings.catch_warnings(record=True) as notes:
            warnings.simplefilter("always")
            measure = read(text, options, tmp_path)
        found = [label for v in measure.variables for label in v.labels or [v.name]]
        assert (found, measure.draws.values.values) == (labels, values), read
        assert measure.draws.chain_lengths == (chains or [len(values) / len(labels)])
        assert list(measure.draws.log_weights) == pytest.approx(list(weights))
        assert says is None or any(says in str(note.message) for note in notes), read
        measure.draws.ClearField("log_weights")
        measures.append(measure)
    assert measures[0] == measures[1]


@pytest.mark.parametrize("read", [through_the_command, through_a_frame])
@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("x,log_weight,logwt\n1,2,3\n", {}, "be the weights"),
        ("x,w\n1,-2\n", {"by": "w"}, "logarithms"),
        ("x,w\n1,2\n", {"by": "v"}, "not among"),
        ("x,log_weight\n1,2\n3,\n", {}, "missing"),
        ("Mu,MU\n1,2\n", {"select": "mu"}, "could be any of"),
        ("chain,x\n1,5\nNA,6\n", {}, "column chain|chain lacks"),
        ("variable,i,value\na,1,5\nb,1,6\n", {}, "numbers its draws"),
        (GATHERED + "NA,2,1,2,mu,7\n", {}, "column for the chain"),
        (".draw,.variable,.value\n1,a,1\n1,b,2\n2,a,3\n", {}, "missing"),
    ],
)
def test_both_clients_refuse_it(read, text, options, words, tmp_path):
    with pytest.raises(ValueError, match=words):
        read(text, options, tmp_path)


def test_read_takes_any_argument_of_the_command(tmp_path, monkeypatch):
    assert lm.read("normal(1, 2)") == lm.normal(1, 2)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "-run.txt").write_text("a b\n1 NA\n3 4\n")
    with pytest.warns(lm.ReadWarning, match="Left out 1 of 2"):
        measure = lm.read("-run.txt", rename={"a": "c"}, drop_missing=True)
    assert measure == lm.draws({"c": [3], "b": [4]})
    with pytest.raises(ValueError, match=r"^absent\.csv: No such file"):
        lm.read("absent.csv")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(FileNotFoundError, match=r"localmass\.draws"):
        lm.read("normal(0, 1)")
