"""Prune a multilingual embedding model to English and German, and compare embeddings on FLORES.

pip install ".[models]" sentence-transformers
python benchmarks/shrink.py
"""

import shutil

from inputs import WORK, corpus, flores
from sentence_transformers import SentenceTransformer

import tokspec

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

folder = WORK / "shrunk"
shutil.rmtree(folder, ignore_errors=True)
sources = [{"path": corpus(name), "share": 0.5} for name in ("en.txt", "de.txt")]
built = tokspec.build({"base": MODEL, "adapt": {"prune_to": 40_000}}, folder, corpus=sources)
tokspec.resize(MODEL, built, folder)
whole, small = SentenceTransformer(MODEL), SentenceTransformer(str(folder))
print(*(f"{model[0].auto_model.num_parameters():,} parameters" for model in (whole, small)))
for language in ("eng_Latn", "deu_Latn"):
    texts = flores(language)
    cosines = whole.similarity_pairwise(whole.encode(texts), small.encode(texts))
    print(f"{language}: mean cosine {cosines.mean():.4f}, lowest {cosines.min():.3f}")
