from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tallybayes.model import Model

TINY = "text,label\nwin cash now,spam\n免费中奖,spam\nlunch at noon,ham\n明天开会,ham\n"


def options(column, path="m.tally"):
    return Model.load(path).tally.options[column]


def test_train_shows_the_kinds_and_its_estimate_and_notes_what_it_left_out(run, loans):
    result = run("train", loans, "--target", "Outcome", "-o", "m.tally")
    lines = [line.split()[:2] for line in result.stdout.splitlines()]
    assert all(line in lines for line in (["months", "number"], ["home", "category"], ["note", "text"]))
    assert f"Estimated accuracy: {run.json('info', 'm.tally')['estimated_accuracy']:.1%}" in result.stdout
    assert "Note: The column 'id' is left out" in result.stderr


def test_text_flags_reach_the_text_columns_and_no_others(run, loans):
    flags = (
        "-t outcome -o m.tally --ngrams 1 3 --stop-words stop.txt --min-df 2 --max-df 0.9 --max-features 50 "
        "--select chi2 --counts sublinear --idf --keyword late=3 --length --remove quotes,headers --no-html "
        "--no-simplify --max-terms 5000 --title note=备注 --edges months=12,24 --monotone months=falling "
        "--set home.max-levels=9"
    )
    run.save("stop.txt", "no\n的\n")
    result = run("train", loans, *flags.split())
    assert vars(options("note")) == {
        **vars(options("note")),
        **{"ngram_range": (1, 3), "stop_words": ("no", "的"), "min_df": 2, "max_df": 0.9, "max_features": 50},
        **{"select": "chi2", "counts": "sublinear", "idf": True, "keywords": {"late": 3}, "length": True},
        **{"remove": ("headers", "quotes"), "html": False, "simplify": False, "max_terms": 5000, "title": "备注"},
    }
    assert (options("months").edges, options("months").monotone, options("home").max_levels) == ((12, 24), "falling", 9)
    assert result.stderr.count("'id' is left out") == 1


@pytest.mark.parametrize(
    ("flags", "kinds"),
    [
        ("--use months,home", {"months": "number", "home": "category"}),
        ("--ignore note --ignore ID --kind months=category", {"months": "category", "home": "category"}),
        ("--use home,note --groups id --weights months", {"home": "category", "note": "text"}),
    ],
)
def test_columns_are_chosen(run, loans, flags, kinds):
    run("train", loans, "-t", "outcome", "-o", "m.tally", *flags.split())
    assert {column["name"]: column["kind"] for column in run.json("info", "m.tally")["columns"]} == kinds


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("", "Set the target to one of: 'id', 'months', 'home', 'note', 'outcome'"),
        ("-t result", "no column 'result' of labels"),
        ("-t outcome --use age", "no column 'age'"),
        ("-t outcome --kind home=colour", "isn't a kind of column"),
        ("-t outcome --kind home", "an equals sign"),
        ("-t outcome --set home.bins=3", "'home'"),
        ("-t outcome --set note.colour=3", "has no option 'colour'"),
        ("-t outcome --set note.remove=3", "remove can't be 3"),
        ("-t outcome --title id=Number", "'id' is left out"),
        ("-t outcome --use months --idf", "no column is of that kind"),
        ("-t outcome --min-df few", "isn't a number"),
        ("-t outcome --variant svm", "Choose from"),
        ("-t outcome --priors good=0.5,bad=0.6", "add up to 1.1"),
        ("-t outcome --priors good=1,bad", "a name, an equals sign and a number"),
        ("-t outcome --weights home", "aren't all numbers"),
        ("-t outcome --precision bad=99.99%", "They support at most"),
        ("-t outcome -j 0", "threads"),
    ],
)
def test_bad_flags_are_refused_and_nothing_is_written(run, loans, flags, said):
    assert said in run.refusal("train", loans, "-o", "m.tally", *flags.split())
    assert not Path("m.tally").exists()


def test_an_output_never_replaces_data(run):
    run.save("a.data", TINY), run.save("b.csv", TINY), run.save("mail/ham/1.txt", "hi"), run.save("mail/old", "x")
    assert "overwrite the input" in run.refusal("train", "a.data", "-o", "./a.data")
    assert "overwrite the input" in run.refusal("train", "mail", "-o", "mail/old")
    assert "a data file" in run.refusal("train", "-o", "b.csv", "a.data")
    assert "doesn't exist" in run.refusal("train", "b.csv", "-o", "nowhere/m.tally")
    assert Path("a.data").read_text() == Path("b.csv").read_text() == TINY


def test_the_default_output_is_written_once(run):
    run("train", run.save("a.csv", TINY))
    assert "give -o" in run.refusal("train", "a.csv")
    run("train", "a.csv", "-o", "model.tally")


def test_each_input_may_have_its_own_label(run):
    run.save("s.txt", "win cash now\n免费中奖\n"), run.save("h.txt", "lunch at noon\n明天开会\n")
    run("train", "s.txt", "h.txt", "--label", "spam", "--label", "ham", "-o", "parts.tally")
    run.train(TINY)
    assert run.json("explain", "parts.tally", "--text", "win 开会") == run.json(
        "explain", "m.tally", "--text", "win 开会"
    )
    assert "2 labels for 1 inputs" in run.refusal("train", "s.txt", "--label", "a", "--label", "b")


def test_standard_input_trains_the_same_model(run):
    run("train", "-", "-o", "piped.tally", stdin=TINY)
    assert Path("piped.tally").read_bytes() == run.train(TINY)


def test_kinds_are_inferred_from_more_than_a_small_first_input(run):
    run.save("a.csv", "size,label\n1,x\n"), run.save("b.csv", "size,label\nlarge,y\nlarge,y\nlarge,x\n")
    run("train", "a.csv", "b.csv", "-o", "m.tally")
    assert run.json("info", "m.tally")["columns"][0]["kind"] == "category"


# Labels


def test_labels_come_back_as_given(run):
    run.train("text,label\nalpha,001\nbeta,NA\ngamma,true\n足球,体育\n")
    assert [row["prediction"] for row in run.rows("predict", "m.tally", "data.csv")] == ["001", "NA", "true", "体育"]


def test_whole_numbers_keep_their_type_and_match_a_later_csv(run):
    pq.write_table(pa.table({"text": ["a b", "c d", "e f"], "label": [1, 2, None]}), "a.parquet")
    assert "Skipped 1 row" in run("train", "a.parquet", "-o", "m.tally").stderr
    run("learn", "m.tally", run.save("b.csv", "text,label\na a,1\n"))
    info = run.json("info", "m.tally")
    assert (info["classes"], info["class_rows"]) == ([1, 2], [2, 1])
    assert run.json("predict", "m.tally", "--text", "a")["prediction"] == 1


@pytest.mark.parametrize("kind", [pa.large_string(), pa.string_view(), pa.dictionary(pa.int8(), pa.string())], ids=str)
def test_blank_labels_are_skipped_whatever_their_type_of_string(run, kind):
    pq.write_table(pa.table({"text": ["a b"] * 4, "label": pa.array(["x", "y", " ", None], kind)}), "a.parquet")
    assert "Skipped 2 rows" in run("train", "a.parquet").stderr


@pytest.mark.parametrize("amount", ["0.37", "inf", '"0,37"', "1e-3"])
def test_numbers_to_predict_are_refused(run, amount):
    assert "continuous" in run.refusal("train", run.save("a.csv", f"text,label\na b,{amount}\nc d,2\n"))


def test_rows_without_a_label_are_skipped_and_counted(run):
    result = run("train", run.save("a.csv", TINY + "no label,\nnor here, \n"), "-o", "a.tally")
    assert "Skipped 2 rows that have no label" in result.stderr
    assert Path("a.tally").read_bytes() == run.train(TINY)
    assert "no row has a label" in run.refusal("train", run.save("b.csv", "text,label\nhello,\n"))
    assert "there are no rows" in run.refusal("train", run.save("c.csv", "text,label\n"))


def test_one_class_is_predicted_with_a_note(run):
    assert "nothing to tell apart" in run("train", run.save("a.csv", "text,label\nhi,ham\n"), "-o", "m.tally").stderr
    assert run("predict", "m.tally", "--text", "win").stdout == "ham\t1\n"


def test_a_weight_of_two_is_two_copies_and_a_weight_of_zero_is_none(run):
    flags = "--no-tune", "--class-weight", "balanced"
    run.train("text;label;w\nwin cash;spam;2\nlunch;ham;1,0\nodd;other;0\n", "--weights", "w", *flags, model="w.tally")
    run.train("text,label\nwin cash,spam\nwin cash,spam\nlunch,ham\n", *flags)
    assert run.json("info", "w.tally") == run.json("info", "m.tally")
    assert run.json("explain", "w.tally", "--text", "win odd") == run.json("explain", "m.tally", "--text", "win odd")


@pytest.mark.parametrize("weight", ["-1", "nan", "0", ""])
def test_bad_weights_are_refused(run, weight):
    assert "weight" in run.refusal("train", run.save("a.csv", f"text,label,w\nhi,ham,{weight}\n"), "--weights", "w")


def test_priors_are_used_also_by_the_complement_variant(run):
    run.train(TINY, "--variant", "complement", "--priors", "spam=10%,ham=0.9")
    assert run.json("predict", "m.tally", "--text", "", "--proba")["probability_ham"] == pytest.approx(0.9)


def test_any_number_of_threads_gives_the_same_file(run, model, trained):
    for jobs in (1, 3):
        run("train", "messages.csv", "-o", model, "-j", jobs)
        assert model.read_bytes() == trained


def test_several_labels_in_a_cell(run):
    rows = "goal match,sport\nvote law,politics\ngoal vote,sport; politics\nweather,;\n"
    run.train("text,tags\n" + rows * 5, "-t", "tags", "--separator", ";", "--variant", "multinomial")
    predicted = [row["prediction"] for row in run.rows("predict", "m.tally", "data.csv")[:4]]
    assert predicted == ["sport", "politics", "politics|sport", ""]
    run("learn", "m.tally", run.save("more.csv", "text,tags\nstock law,money;politics\n"))
    assert run.json("info", "m.tally")["classes"] == ["money", "politics", "sport"]
    assert run.json("predict", "m.tally", "--text", "goal vote")["prediction"] == ["politics", "sport"]


# Files

UNTIDY = {
    "gbk": TINY.encode("gbk"),
    "bom": TINY.encode("utf-8-sig"),
    "utf-16 with tabs": TINY.replace(",", "\t").encode("utf-16"),
    "title, blanks and a trailing separator": "Export;;\n\n" + TINY.replace(",", ";").replace("\n", ";\n\n"),
    "no header": "".join("\t".join(line.split(",")[::-1]) + "\n" for line in TINY.splitlines()[1:]),
}


@pytest.mark.parametrize("form", UNTIDY)
def test_an_untidy_file_trains_the_same_model(run, form):
    assert run.train(UNTIDY[form]) == run.train(TINY)


def test_decimal_commas_are_numbers_and_are_written_back_as_given(run):
    clean = "size,label\n" + "".join(f"{size}.5,{'ab'[size > 4]}\n" for size in range(10))
    run.train(clean.replace(",", ";").replace(".", ",").replace("label", "Label"), name="b.csv", model="b.tally")
    run.train(clean)
    untidy, tidy = run.rows("predict", "b.tally", "b.csv"), run.rows("predict", "m.tally", "data.csv")
    assert [row["probability"] for row in untidy] == [row["probability"] for row in tidy]
    assert untidy[0]["size"] == "0,5"


def test_a_lone_quote_and_a_huge_cell_lose_no_row(run):
    run.train('ham\tlunch\nspam\t"win cash\nham\tsee you\n', name="a.tsv")
    assert run.json("info", "m.tally")["rows"] == 3
    run.train(TINY + f'"{"so long, " * 600_000}",ham\n', "--no-tune")
    assert run.json("info", "m.tally")["rows"] == 5


@pytest.mark.parametrize("row", ["a,b,ham", '"never closed,ham\nmore,ham'])
def test_a_broken_row_is_named(run, row):
    assert "a.csv, line 6" in run.refusal("train", run.save("a.csv", f"{TINY}{row}\n"))


def test_a_folder_of_mail_trains_and_a_message_is_explained(run):
    head = b"From: a@example.com\nSubject: =?utf-8?b?5Y+R56Wo?=\nContent-Type: text/plain; charset=gb2312\n\n"
    run.save("mail/spam/1.eml", head + "朱镕基的发票".encode("gbk"))
    run.save("mail/ham/1.eml", "From: b@example.org\nSubject: lunch\nContent-Type: text/plain; charset=x\n\nat noon")
    run("train", "mail", "-o", "m.tally")
    assert [column["name"] for column in run.json("info", "m.tally")["columns"]] == ["subject", "sender", "body"]
    evidence = run.json("explain", "m.tally", "mail/spam/1.eml")["evidence"]
    assert {("body", "镕"), ("subject", "发票")} <= {(piece["column"], piece["text"]) for piece in evidence}
    assert run("predict", "m.tally", "--text", "发票").stdout.startswith("spam\t")
