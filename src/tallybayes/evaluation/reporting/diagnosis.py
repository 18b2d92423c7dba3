"""The checks that open a report. Each gives findings in plain sentences, with their remedies."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from tallybayes.evaluation.reporting import tables
from tallybayes.evaluation.reporting.finding import FINE, LEVELS, NOTE, PROBLEM, Finding, quoted, rows_of
from tallybayes.evaluation.reporting.mistakes import wrongness
from tallybayes.evaluation.reporting.study import Study, headline
from tallybayes.evaluation.reporting.texts import Terms

_SKEW, _FEW_ROWS, _POOR_RECALL = 5, 10, 0.7
_MANY_COPIES, _MANY_NEAR_COPIES, _MANY_CONFLICTS, _MANY_UNKNOWN = 0.01, 0.1, 0.01, 0.15
_WORTH_DOUBLING, _DRIFT, _MISCALIBRATED = 0.01, 0.03, 0.04
_SHOWN = 8
_WHOLE = "They were kept in one fold, so they don't flatter these figures. ", "它们已放在同一折中，不会抬高这里的成绩。"
_SPLIT = (
    "Some lie in different folds, so these figures hold only if new rows repeat old ones as often. ",
    "其中一些分在了不同的折里，所以只有当新数据也这样重复时，这里的成绩才成立。",
)


def diagnose(study: Study, terms: Mapping[str, Terms]) -> list[Finding]:
    checks = (_overlap, _skill, _strangers, _skew, _copies, _novelty, _growth, _calibration)
    found = [*_leaks(study, terms), *(finding for check in checks for finding in check(study))]
    return sorted(found, key=lambda finding: LEVELS.index(finding.level))


def majority(study: Study) -> float | None:
    """The accuracy of always giving the commonest label."""
    result = study.evaluation
    return None if result.multilabel else max(one.rows for one in result.classes) / result.rows


def _listed(values: list[Any], separator: str, most: int = 4) -> str:
    more = " and others" if separator == ", " else "等"
    return separator.join(map(quoted, values[:most])) + more * (len(values) > most)


def _numbers(study: Study, rows: np.ndarray) -> list[int]:
    return study.rows.numbers[rows[:_SHOWN]].tolist()


def _leaks(study: Study, terms: Mapping[str, Terms]) -> Iterator[Finding]:
    batch, left_out = study.batch, study.rows.left_out
    if study.families is not None:
        batch = batch[np.unique(study.families)]
    columns = tables.giveaways(study.rows.tally, batch)
    words = [word for own in terms.values() for word in own.giveaways(study.model.classes)]
    if columns:
        yield Finding(
            "leak", PROBLEM,
            (f"One column is enough to give the label away: {_listed(columns, ', ')}.",
             f"只看一列就能得知标签：{_listed(columns, '、')}。"),
            ("If it is filled in after the label is known, these figures show no skill. Leave it out and train again.",
             "如果它是在标签确定之后才填写的，这里的成绩就不可信。请去掉该列后重新训练。"),
        )  # fmt: skip
    if words:
        term, label, share = max(words, key=lambda word: word[2])
        others = [word[0] for word in words if word[0] != term]
        yield Finding(
            "leak", PROBLEM,
            (f"The term {quoted(term)} gives the label away: it is in {share:.0%} of the rows of {quoted(label)}, and "
             "in hardly any other." + f" Other classes have such terms too: {_listed(others, ', ')}." * bool(others),
             f"词语{quoted(term)}泄露了标签：{quoted(label)}有 {share:.0%} 的行含有它，其他类别却几乎没有。"
             + f"别的类别也有这样的词：{_listed(others, '、')}。" * bool(others)),
            ("If it comes from a header, a tag or a template that new texts won't have, remove it "
             "or make it a stop word.",
             "如果它来自新文本中不会有的邮件头、标记或模板，请删掉它，或把它列为停用词。"),
        )  # fmt: skip
    if copies := [name for name, is_copy in left_out.items() if is_copy]:
        yield Finding(
            "leak", NOTE,
            (f"A copy of the label was left out, since it would give the label away: {_listed(copies, ', ')}.",
             f"{_listed(copies, '、')}是标签的副本，会泄露标签，因此没有采用。"),
            ("Keep it out, unless it is known before the label is.", "除非它在标签确定之前就已知，否则请不要使用。"),
        )  # fmt: skip
    if unused := [name for name, is_copy in left_out.items() if not is_copy]:
        yield Finding(
            "left_out", NOTE,
            (f"Left out, as ids or as values that can't be read: {_listed(unused, ', ')}.",
             f"以下各列像是编号，或无法读取，因此没有采用：{_listed(unused, '、')}。"),
            ("To use such a column after all, give its kind.", "如果确实需要，请指定该列的类型。"),
        )  # fmt: skip
    if not (columns or words or copies):
        yield Finding("leak", FINE, ("No column or term gives the label away.", "没有哪一列或哪个词泄露标签。"))


def _overlap(study: Study) -> Iterator[Finding]:
    learnt = study.learnt
    if learnt is None:
        yield Finding(
            "overlap", FINE, ("No row was scored by a model that had learnt it.", "每一行都由没学过它的模型来评分。")
        )
    elif study.folds:
        yield Finding(
            "overlap", NOTE,
            (f"{learnt.mean():.0%} of these rows are also in the model's training data, so the figures are "
             "cross-validated.",
             f"这些行有 {learnt.mean():.0%} 也在模型的训练数据中，因此这里的成绩改用交叉验证得出。"),
            ("To test the model itself, give rows that it has never learnt.", "要检验模型本身，请使用它从未学过的行。"),
        )  # fmt: skip
    elif learnt.any():
        is_right = np.isneginf(wrongness(study.scored, study.batch)[0])
        rest = np.average(is_right[~learnt], weights=study.batch.targets.weights[~learnt])
        yield Finding(
            "overlap", PROBLEM if learnt.mean() >= 0.01 else NOTE,
            (f"The training data also holds {rows_of(learnt.sum())} of this test set ({learnt.mean():.1%}). "
             f"Without them, {rest:.1%} are right.",
             f"测试集中有 {learnt.sum():,} 行（{learnt.mean():.1%}）也在训练数据中。去掉它们后，准确率为 {rest:.1%}。"),
            ("Remove duplicates before you split the data, or the test flatters the model.",
             "请先去重再划分数据，否则测试会高估模型。"),
            _numbers(study, np.flatnonzero(learnt)),
        )  # fmt: skip
    elif study.families is not None and len(study.model.tally.ledger.keys):
        yield Finding("overlap", FINE, ("No test row was also a training example.", "测试集与训练样本没有重叠。"))


def _skill(study: Study) -> Iterator[Finding]:
    result, usual = study.evaluation, majority(study)
    if usual is not None and result.accuracy_interval[0] <= usual and (result.auc or 0) < 0.65:
        yield Finding(
            "skill", PROBLEM,
            (f"The model does no better than always giving the commonest label, which is right for "
             f"{usual:.1%} of the rows.",
             f"模型并不比“总是回答最常见的类别”更好，那样做的准确率是 {usual:.1%}。"),
            ("Check that the labels line up with their rows, and that the columns say something about them.",
             "请检查标签是否与各行对齐，以及各列是否真的与标签有关。"),
        )  # fmt: skip


def _strangers(study: Study) -> Iterator[Finding]:
    if labels := study.evaluation.unknown_labels:
        yield Finding(
            "unknown_labels", PROBLEM,
            (f"The model has no class {_listed(labels, ', ')}, so those rows count as errors.",
             f"模型没有{_listed(labels, '、')}这些类别，相应的行都算作错误。"),
            ("Let it learn some rows of each, or correct the labels.", "请让模型学习这些类别的样本，或改正标签。"),
        )  # fmt: skip


def _skew(study: Study) -> Iterator[Finding]:
    sizes = study.rows.class_rows.most_common()
    if not sizes:
        return
    (large, most), (small, least) = sizes[0], sizes[-1]
    if most < _SKEW * least:
        yield Finding("skew", FINE, ("No class dwarfs another.", "各类别的规模没有悬殊差距。"))
    else:
        minor = [one for one in study.evaluation.classes if _SKEW * study.rows.class_rows[one.label] <= most]
        recall = sum(one.rows * (one.recall or 0) for one in minor) / (sum(one.rows for one in minor) or 1)
        those = ("of which", "其中") if len(minor) < 2 else (f"and of the {len(minor)} small classes", "小类别中")
        yield Finding(
            "skew", PROBLEM if recall < _POOR_RECALL else NOTE,
            (f"The classes are skewed: {quoted(large)} has {rows_of(most)} and {quoted(small)} only {least:,.0f}, "
             f"{those[0]} the model finds {recall:.0%}.",
             f"类别不均衡：{quoted(large)}有 {most:,.0f} 行，{quoted(small)}只有 {least:,.0f} 行，"
             f"模型找出了{those[1]}的 {recall:.0%}。"),
            ('Judge by macro-F1 and recall. To find more of the small classes, choose a threshold or use '
             'class_weight="balanced".',
             '请以宏平均 F1 和召回率为准。想多找出小类别，可以设置 class_weight="balanced"，或选定一个阈值。'),
        )  # fmt: skip
    if rare := [label for label, rows in reversed(sizes) if rows < _FEW_ROWS]:
        yield Finding(
            "rare", NOTE,
            (f"{len(rare):,} of the {len(sizes):,} classes {'has' if len(rare) == 1 else 'have'} fewer than "
             f"{_FEW_ROWS} rows here, too few to judge: {_listed(rare, ', ')}.",
             f"{len(sizes):,} 个类别中有 {len(rare):,} 个不足 {_FEW_ROWS} 行，难以评判：{_listed(rare, '、')}。"),
            ("Label more rows for them, or merge them with similar classes.",
             "请为它们多标注一些行，或把它们并入相近的类别。"),
        )  # fmt: skip


def _copies(study: Study) -> Iterator[Finding]:
    batch, families = study.batch, study.families
    if families is None:
        yield Finding("duplicates", FINE, (
            "The columns have few values, so equal rows are to be expected.", "各列的取值不多，出现相同的行是正常的。",
        ))  # fmt: skip
        return
    _, contents, repeats = np.unique(batch.hashes, return_inverse=True, return_counts=True)
    variants = np.unique(batch.signatures(), return_index=True)[1]
    variants = variants[np.argsort(contents[variants], kind="stable")]
    in_conflict = np.bincount(contents[variants], minlength=len(repeats)) > 1
    exact, near = len(batch) - len(repeats), len(repeats) - len(np.unique(families))
    if conflicts := int(repeats[in_conflict].sum()):
        yield Finding(
            "conflicts", PROBLEM if conflicts >= _MANY_CONFLICTS * len(batch) else NOTE,
            (f"{conflicts:,} rows have conflicting labels: the same content appears under another label too.",
             f"有 {conflicts:,} 行的标签互相冲突：同样的内容被标成了不同的类别。"),
            ("No model can get them all right. Decide which labelling holds, and keep that one.",
             "任何模型都无法把它们全部判对。请确定哪种标注是对的，只保留那一种。"),
            _numbers(study, variants[in_conflict[contents[variants]]]),
        )  # fmt: skip
    else:
        yield Finding("conflicts", FINE, ("No two equal rows have conflicting labels.", "相同的行之间没有标签冲突。"))
    if exact >= _MANY_COPIES * len(batch) or near >= _MANY_NEAR_COPIES * len(batch):
        owners = contents if exact >= _MANY_COPIES * len(batch) else families
        order = np.lexsort((owners, -np.bincount(owners)[owners]))
        starts = np.flatnonzero(np.diff(owners[order], prepend=-1))
        starts = starts[np.diff(starts, append=len(batch)) > 1]
        is_split = study.fold is not None and (study.fold != study.fold[families]).mean() >= _MANY_COPIES
        effect = ("", "") if study.fold is None else _SPLIT if is_split else _WHOLE
        yield Finding(
            "duplicates", NOTE,
            (f"{(exact + near) / len(batch):.0%} of the rows repeat or closely resemble another: {exact:,} exact "
             f"duplicates and {near:,} near copies.",
             f"{(exact + near) / len(batch):.0%} 的行与别的行相同或十分相似："
             f"完全重复的 {exact:,} 行，近似的 {near:,} 行。"),
            (f"{effect[0]}Drop any that came in by accident, and keep the rest on one side when you split the data.",
             f"{effect[1]}误收进来的请删掉；其余的在划分数据时要放在同一边。"),
            _numbers(study, order[np.column_stack([starts, starts + 1]).ravel()]),
        )  # fmt: skip
    elif not exact + near:
        yield Finding("duplicates", FINE, ("No row duplicates another.", "没有重复的行。"))
    else:
        yield Finding("duplicates", FINE, (
            f"Duplicates are few: {exact:,} exact, and {near:,} near copies.",
            f"重复的行不多：完全重复的 {exact:,} 行，近似的 {near:,} 行。",
        ))  # fmt: skip


def _novelty(study: Study) -> Iterator[Finding]:
    if not study.novelty.words:
        return
    share = study.novelty.unknown / study.novelty.words
    if share < _MANY_UNKNOWN:
        yield Finding("unknown_words", FINE, (
            f"The model knew {1 - share:.1%} of the words that it was tested on.",
            f"测试文本中 {1 - share:.1%} 的字词是模型认识的。",
        ))  # fmt: skip
        return
    words = [word for word, _ in study.novelty.commonest.most_common(4)]
    yield Finding(
        "unknown_words", PROBLEM if share >= 2 * _MANY_UNKNOWN else NOTE,
        (f"{share:.0%} of the words in the tested rows were unknown to the model, such as {_listed(words, ', ')}.",
         f"测试文本中有 {share:.0%} 的字词是模型从未见过的，例如{_listed(words, '、')}。"),
        ("An unknown word carries no evidence. Train on more texts like these, in the same language and encoding.",
         "生词提供不了证据。请用更多同类文本来训练，并确认语言和编码一致。"),
    )  # fmt: skip


def _growth(study: Study) -> Iterator[Finding]:
    points = [(point["rows"], point["score"]) for point in study.growth.points()]
    if not points:
        return
    own = study.model.tally.total, headline(study.evaluation)
    if not study.folds and own[0] >= 1.5 * points[-1][0]:
        if points[-1][1] > own[1] + _DRIFT:
            yield Finding(
                "more_data", PROBLEM if points[-1][1] > own[1] + 3 * _DRIFT else NOTE,
                (f"More data like this would help: learning just {rows_of(points[-1][0])} of it scores "
                 f"{points[-1][1]:.1%} on the rest, against the model's {own[1]:.1%}.",
                 f"增加这类数据会有帮助：只学其中 {points[-1][0]:,} 行，在其余行上就能得到 {points[-1][1]:.1%}，"
                 f"而现有模型只有 {own[1]:.1%}。"),
                ("These rows differ from those that it was trained on. Let it learn them, and keep it up to date.",
                 "这些行与当初的训练数据有差别。请让模型学习它们，并持续更新。"),
            )  # fmt: skip
            return
        points.append(own)
    (fewer, before), (rows, after) = points[-3], points[-1]
    gain = (after - before) / math.log2(rows / fewer)
    if gain >= _WORTH_DOUBLING:
        yield Finding(
            "more_data", NOTE,
            (f"More data would help: from {fewer:,.0f} to {rows:,.0f} training rows, each doubling added "
             f"about {100 * gain:.1f} points.",
             f"增加数据会有帮助：训练数据从 {fewer:,.0f} 行增至 {rows:,.0f} 行，"
             f"每翻一倍约提高 {100 * gain:.1f} 个百分点。"),
            ("Label more rows, starting with the weakest classes. The next doubling will probably add somewhat less.",
             "请多标注一些行，先从最弱的类别开始。再翻一倍的收益多半会小一些。"),
        )  # fmt: skip
    else:
        yield Finding("more_data", FINE, (
            "More data of the same kind would add little: under a point for each doubling.",
            "再增加同类数据帮助不大：每翻一倍，提高不到一个百分点。",
        ))  # fmt: skip


def _calibration(study: Study) -> Iterator[Finding]:
    result = study.evaluation
    sure, _, rows = np.array(result.reliability).T
    by_chance = np.sqrt(2 / np.pi * rows * np.maximum(sure * (1 - sure), 0)).sum() / rows.sum()
    if result.calibration_error > by_chance + _MISCALIBRATED:
        is_tuned = study.model.settings.variant == "auto"
        yield Finding(
            "calibration", NOTE,
            (f"Its probabilities can't be taken at their word: they are off by "
             f"{100 * result.calibration_error:.0f} points on average.",
             f"模型给出的概率不能照单全收：平均偏差达 {100 * result.calibration_error:.0f} 个百分点。"),
            ("Retune it on rows like these, or choose thresholds from the curves below.",
             "请用同类数据重新调参（retune），或根据下面的曲线选定阈值。")
            if is_tuned else
            ('The variant "auto" calibrates itself. Otherwise, choose thresholds from the curves below.',
             '"auto" 变体会自动校准；也可以根据下面的曲线选定阈值。'),
        )  # fmt: skip
