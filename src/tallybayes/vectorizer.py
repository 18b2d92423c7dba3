"""`Vectorizer`: the tokenizer as a scikit-learn transformer."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn import get_config
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from tallybayes.columns.containers import as_table
from tallybayes.errors import InputError, listed
from tallybayes.jit import Floats
from tallybayes.text.options import Text
from tallybayes.text.term_matrix import NORMS, Piece, TermColumns
from tallybayes.text.texts import Texts, as_texts
from tallybayes.threads import thread_count

_TEXT_OPTIONS = (
    "ngram_range", "stop_words", "min_df", "max_df", "max_features", "counts", "idf", "remove", "html", "simplify",
)  # fmt: skip


class Vectorizer(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Texts, or lists of tokens, to a CSR matrix of counts or TF-IDF. Most options are those of `Text`.

    counts : "raw", "binary" or "sublinear"
    idf    : multiply by each term's smoothed inverse document frequency
    norm   : scale each row to length 1 by "l1" or "l2", or None; "auto" is "l2" with `idf`, and None without
    dtype  : by default int64 for whole counts, and float64 otherwise

    >>> vectorizer = Vectorizer(ngram_range=(1, 1))
    >>> vectorizer.fit_transform(["a b a", "b c"]).toarray().tolist()
    [[2, 1, 0], [0, 1, 1]]
    """

    def __init__(
        self,
        *,
        ngram_range: tuple[int, int] = (1, 2),
        stop_words: str | Iterable[str] | None = None,
        min_df: float = 1,
        max_df: float = 1.0,
        max_features: int | None = None,
        counts: str = "raw",
        idf: bool = False,
        norm: str | None = "auto",
        remove: str | Iterable[str] = (),
        html: bool = True,
        simplify: bool = True,
        dtype: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.ngram_range = ngram_range
        self.stop_words = stop_words
        self.min_df = min_df
        self.max_df = max_df
        self.max_features = max_features
        self.counts = counts
        self.idf = idf
        self.norm = norm
        self.remove = remove
        self.html = html
        self.simplify = simplify
        self.dtype = dtype
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        self._learn(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        return self._matrix(self._learn(X))

    def transform(self, X: Any) -> Any:
        terms = self._fitted()
        return self._matrix(terms.look_up(terms.analyzer.read(_texts(X)), thread_count(self.n_jobs)))

    def inverse_transform(self, X: Any) -> list[np.ndarray]:
        """The terms that each row of a matrix holds."""
        names, rows = self.get_feature_names_out(), sparse.csr_array(X)
        if rows.shape[1:] != names.shape:
            raise InputError(f"The matrix has the shape {rows.shape}. Give one with {len(names):,} columns.")
        parts = zip(rows.indptr, rows.indptr[1:], strict=False)
        return [names[rows.indices[start:end][rows.data[start:end] != 0]] for start, end in parts]

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return self._fitted().names()

    @cached_property
    def vocabulary_(self) -> dict[str, int]:
        """Each term's column. It is made on first use, since that takes longer than fitting does."""
        return {name: column for column, name in enumerate(self.get_feature_names_out())}

    @property
    def idf_(self) -> Floats:
        if not self._fitted().options.idf:
            raise AttributeError("idf_ needs a Vectorizer that was fitted with idf=True.")
        return self._terms.idf

    def _learn(self, X: Any) -> list[Piece]:
        texts = _texts(X)
        options = Text(tokens=bool(texts.are_tokens), **{name: getattr(self, name) for name in _TEXT_OPTIONS})
        output, terms = self._output(options), TermColumns(options)
        pieces = terms.learn(texts, thread_count(self.n_jobs))
        self._terms, (self._norm, self._dtype) = terms, output
        self.__dict__.pop("vocabulary_", None)
        return pieces

    def _output(self, options: Text) -> tuple[str | None, np.dtype]:
        if self.norm not in ("auto", *NORMS):
            raise InputError(f"norm can't be {self.norm!r}. Choose from: {listed(('auto', *NORMS))}.")
        norm = ("l2" if options.idf else None) if self.norm == "auto" else self.norm
        is_whole = not (norm or options.idf or options.counts == "sublinear")
        dtype = np.dtype((np.int64 if is_whole else float) if self.dtype is None else self.dtype)
        if dtype.name not in ("float32", "float64", *("int32", "int64") * is_whole):
            raise InputError(f"The dtype {dtype} can't hold these values. Use float32 or float64, or leave it out.")
        return norm, dtype

    def _matrix(self, pieces: list[Piece]) -> Any:
        values, columns, bounds = self._terms.matrix(pieces, self._norm, self._dtype, thread_count(self.n_jobs))
        form = sparse.csr_array if get_config().get("sparse_interface") == "sparray" else sparse.csr_matrix
        bounds = bounds.astype(np.int32) if bounds[-1] < 1 << 31 else bounds  # liblinear takes only 32-bit indices
        return form((values, columns, bounds), shape=(len(bounds) - 1, self._terms.width))

    def _fitted(self) -> TermColumns:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return self._terms

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_terms")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.one_d_array, tags.input_tags.two_d_array = True, True, False
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = []
        return tags


def _texts(rows: Any) -> Texts:
    columns = as_table(rows).values
    if len(columns) != 1:
        raise InputError(f"A Vectorizer reads one column of texts, not {listed(columns)}. Give just that column.")
    return as_texts(*columns.values())
