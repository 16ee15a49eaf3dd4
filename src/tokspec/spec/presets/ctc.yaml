# wav2vec 2.0: one token for each character of the transcripts, a blank, and | between words.
pre_tokenizer: Metaspace  # It writes the decoder's word_delimiter_token for each space.
model: Character
decoder: CTC
special_tokens:
  pad_token: <pad>  # The blank.
  bos_token: <s>
  eos_token: </s>
  unk_token: <unk>
