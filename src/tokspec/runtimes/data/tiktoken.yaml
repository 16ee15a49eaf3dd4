# tiktoken 0.8 and later. It runs one pattern, in the dialect of Rust's fancy-regex.
# These parts of a pattern mean something else there, or nothing.
misread: ['\[:\^?\w+:\]', '\\[wWbBX]', '\\[pP](\{\^?Word\}|[A-Z])', '\(\?[a-z-]*m', '[$^]', '\{\d*,?\d*\}\+']
superwords: superbpe
ignored_flags: [single_word, lstrip, rstrip]
