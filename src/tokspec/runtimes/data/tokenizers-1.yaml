# Hugging Face tokenizers 1.0. These parts of a pattern mean something else there, or nothing.
misread: ['\[:\^?\w+:\]', '\\X', '\\[pP]\{\^?Word\}', '\(\?[a-z-]*m']
