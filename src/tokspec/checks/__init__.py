"""The checks. Each yields `Finding`s (findings), and lies in the file of its name.

suite runs those that need only a `Bundle`. build adds those of a plan and a corpus, and file_suite
those that read the files as they are, for `tokspec check`. rendering runs chat templates.
These checks share a file:

    ids               ids, id-gaps
    round_trip        round-trip, no-decoder, words-run-together, words-fall-apart
    special_tokens    special-tokens, token-decoding, pad-is-eos, doubled-bos (in any text)
    chat_template     chat-template, doubled-bos (in a chat), missing-bos
    ctc               ctc-labels, and how the other checks decode with CTC
    characters_lost   characters-lost, encoding
    files             files, saved-truncation, saved-padding
    runtime           runtime
    model             model-size, model-ids
    file_suite        transformers-4, custom-code, tokenizers-1, unknown
"""
