"""The programs that serve a tokenizer, and whether they give the ids that transformers gives.

data/ has one file for each runtime, which facts reads. assess asks a runtime for its `Verdict`
(verdict), and adapt changes a spec to suit those that it names. llama_cpp, sentencepiece and
tiktoken each find their mismatches and make their export, which trial runs in the real reader.
llama.cpp is no dependency, so its export, gguf_vocabulary, is tried by the tests alone.
pieces describes the ▁ models that the first two share, and added_tokens finds what none of the
three can match. folder_readers has the two that read tokenizer.json, and vocabulary_files
tries the exports that hold only a vocabulary.
"""
