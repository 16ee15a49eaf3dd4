# The values of tokenizer.ggml.pre, from llama.cpp's src/llama-vocab.cpp (MIT licence).
# `splits` are the regular expressions that split a text in turn, or their names in a spec. Where
# llama.cpp has rewritten a pattern for its own regex engine, this is the model's original.
# `ignore_merges` lists the names that look a word up whole, and `add_bos` those that put BOS first.
- names: [flint]
  splits:
    - '\p{N}{1,3}'
    - '[一-龥぀-ゟ゠-ヿ]+'
    - '[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+(?i:''s|''t|''re|''ve|''m|''ll|''d)?|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*(?i:''s|''t|''re|''ve|''m|''ll|''d)?| ?[\p{P}\p{S}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+'
- names: [default]
  splits:
    - '[\p{P}\$\+<=>\^~\|]+'
    - gpt2
    - '\p{N}+'
    - '[0-9][0-9][0-9]'
- names: [minicpm5]
  splits:
    - '\p{N}{1,3}'
    - '(?i:''s|''t|''re|''ve|''m|''ll|''d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}+| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+'
  ignore_merges: [minicpm5]
- names: [llama3, llama-v3, llama-bpe, falcon3, falcon-h1, midm-2.0, jina-v5-nano, lfm2, dbrx,
    smaug-bpe, chatglm-bpe, glm4, glm5]
  splits: [cl100k]
  ignore_merges: [llama3, llama-v3, llama-bpe, falcon3, falcon-h1, midm-2.0, jina-v5-nano, lfm2,
    glm4, glm5]
  add_bos: [llama3, llama-v3, llama-bpe, falcon3, falcon-h1, midm-2.0, jina-v5-nano, lfm2]
- names: [deepseek-llm]
  splits:
    - '[\r\n]'
    - '\s?[A-Za-zµÀ-ÖØ-öø-ƺƼ-ƿǄ-ʓʕ-ʯͰ-ͳͶͷͻ-ͽͿΆΈ-ΊΌΎ-ΡΣ-ϵϷ-ҁҊ-ԯԱ-ՖႠ-ჅᎠ-Ᏽᏸ-ᏽᲐ-ᲺᲽ-Ჿᴀ-ᴫᵫ-ᵷᵹ-ᶚḀ-ἕἘ-Ἕἠ-ὅὈ-Ὅὐ-ὗὙὛὝὟ-ώᾀ-ᾴᾶ-ᾼιῂ-ῄῆ-ῌῐ-ΐῖ-Ίῠ-Ῥῲ-ῴῶ-ῼℂℇℊ-ℓℕℙ-ℝℤΩℨK-ℭℯ-ℴℹℼ-ℿⅅ-ⅉⅎↃↄⰀ-ⱻⱾ-ⳤⳫ-ⳮⳲⳳꙀ-ꙭꚀ-ꚛꜢ-ꝯꝱ-ꞇꞋ-ꞎꭰ-ꮿﬀ-ﬆﬓ-ﬗＡ-Ｚａ-ｚ𐐀-𐑏𐒰-𐓓𐓘-𐓻𐲀-𐲲𐳀-𐳲𑢠-𑣟𞤀-𞥃]+'
    - '\s?[!-/:-~！-／：-～‘-‟　-。]+'
    - '\s+\z'
    - '[一-龥ࠀ-一가-퟿]+'
    - '\p{N}+'
- names: [deepseek-coder]
  splits:
    - '[\r\n]'
    - '\s?\p{L}+'
    - '\s?\p{P}+'
    - '[一-龥ࠀ-一가-퟿]+'
    - '\p{N}'
- names: [deepseek-v3, hunyuan-dense, hy_v4, joyai-llm]
  splits:
    - '\p{N}{1,3}'
    - '[一-龥぀-ゟ゠-ヿ]+'
    - '[!"#$%&''()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+| ?[\p{P}\p{S}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+'
- names: [spark2_5]
  splits:
    - '\p{N}{1,3}'
    - '[一-龥぀-ゟ゠-ヿ]+'
    - '[!"#$%&''()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+| ?[\p{P}\p{S}]+|[\r\n]|\s+(?!\S)|\s+'
    - '\p{N}'
- names: [youtu]
  splits:
    - '[가-힣ㄱ-ㆎ]+|[！…“”‘’—：；，、-〿︰-﹏]+|[ㄅ-ㄯ]+|[一-龥぀-ゟ゠-ヿ]+'
    - '[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+(?i:''s|''t|''re|''ve|''m|''ll|''d)?|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*(?i:''s|''t|''re|''ve|''m|''ll|''d)?|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+'
  ignore_merges: [youtu]
- names: [falcon]
  splits:
    - '[\p{P}\$\+<=>\^~\|`]+'
    - gpt2
    - '[0-9][0-9][0-9]'
- names: [mpt, gpt-2, phi-2, jina-es, jina-de, gigachat, jina-v2-es, jina-v2-de, a.x-4.0, mellum,
    modern-bert, jina-v1-en, jina-v2-code, roberta-bpe, olmo, jais, exaone4, trillion,
    granite-docling]
  splits: [gpt2]
- names: [starcoder, refact, command-r, smollm, codeshell, exaone, minerva-7b, mellum2]
  splits:
    - '\p{N}'
    - gpt2
- names: [jais-2]
  splits:
    - '(?i:''s|''t|''re|''ve|''m|''ll|''d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s{512}(?!\S)|\s{256}(?!\S)|\s{128}(?!\S)|\s{64}(?!\S)|\s{32}(?!\S)|\s{16}(?!\S)|\s{8}(?!\S)|\s{4}(?!\S)|\s{1,2}(?!\S)|\s{1}'
- names: [gemma4, granite-embed-multi-311m, sarvam-moe, domyn-small]
  splits:
    - '[^\n]+|[\n]+'
  add_bos: [gemma4, granite-embed-multi-311m]
  byte_level: false
- names: [qwen2, deepseek-r1-qwen, kormo, f2llmv2, domyn-edge, stablelm2, megrez, hunyuan, grok-2,
    solar-open]
  splits:
    - '(?i:''s|''t|''re|''ve|''m|''ll|''d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+'
- names: [qwen35]
  splits: [qwen35]
- names: [poro-chat, bloom, gpt3-finnish]
  splits:
    - ' ?[^(\s|.,!?…。，、।۔،)]+'
- names: [viking]
  splits:
    - ' ?[^(\s|.,!?…。，、।۔،)]+'
    - '\p{N}'
- names: [tekken, pixtral]
  splits:
    - '[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+'
  ignore_merges: [tekken, pixtral]
  add_bos: [tekken, pixtral]
- names: [tekken-num3]
  splits:
    - '[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*|\p{N}{1,3}(?=(?:\p{N}{3})*(?!\p{N}))|\p{N}{1,2}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+'
  ignore_merges: [tekken-num3]
  add_bos: [tekken-num3]
- names: [exaone-moe]
  splits:
    - '(?i:''s|''t|''re|''ve|''m|''ll|''d)|[^\r\n\p{L}\p{N}]?(?:\p{L}\p{M}*(?: \p{L}\p{M}*)*)+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]?|\s*[\r\n]|\s+(?!\S)|\s+'
- names: [chameleon]
  splits:
    - '<sentinel:[0-9]+>'
    - '(IMGIMG)((A|B|C|D|E|F|G|H|I){1,4})Z'
    - '([\t\n]|    |  )'
    - '\p{N}'
    - '[\p{P}!-/:-@\[-`{-~]'
    - gpt2
  add_bos: [chameleon]
- names: [gpt-4o, llama4, kanana2, talkie, inkling2, granite-embed-multi-97m, minimax-m2]
  splits: [o200k]
  ignore_merges: [inkling2, granite-embed-multi-97m]
- names: [tiny_aya, cohere2moe]
  splits:
    - '\d{1,3}(?=(?:\d{3})*\b)'
    - o200k
- names: [superbpe]
  splits: [superbpe]
- names: [bailingmoe, bailingmoe2, llada-moe]
  splits:
    - '''(?:[sSdDmMtT]|[lL][lL]|[vV][eE]|[rR][eE])|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]|\s+(?!\S)|\s+'
- names: [seed-coder]
  splits:
    - '(?i:''s|''t|''re|''ve|''m|''ll|''d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1}| ?[^\s\p{L}\p{N}\r\n]+|\s*[\r\n]+|\s+(?!\S)|\s+'
- names: [kimi-k2]
  splits:
    - '[\p{Han}]+|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}&&[^\p{Han}]]*[\p{Ll}\p{Lm}\p{Lo}\p{M}&&[^\p{Han}]]+(?i:''s|''t|''re|''ve|''m|''ll|''d)?|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}&&[^\p{Han}]]+[\p{Ll}\p{Lm}\p{Lo}\p{M}&&[^\p{Han}]]*(?i:''s|''t|''re|''ve|''m|''ll|''d)?|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+'
- names: [ufakzeka]
  splits:
    - '[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+'
- names: [afmoe]
  splits:
    - '\p{N}{1,3}(?=(?:\p{N}{3})*(?!\p{N}))'
    - '[一-鿿㐀-䶿豈-﫿぀-ゟ゠-ヿ･-ﾟ⼀-⿟เ-๿຀-໿ក-៿က-႟ꩠ-ꩿꧠ-꧿가-힯ᄀ-ᇿ]+'
    - '[!"#$%&''()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+| ?[\p{P}\p{S}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+'
- names: [laguna]
  splits:
    - '[^\n]+|[\n]+'
    - '(?i:''s|''t|''re|''ve|''m|''ll|''d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+'
- names: [k2-horizon]
  splits:
    - '(?i:''s|''t|''re|''ve|''m|''ll|''d)|[^\r\n\p{L}\p{N}]?(?:\p{L}|\p{M}|\u200C|\u200D)+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+'
- names: [zonos3]
  splits:
    - '\p{N}{1,3}| ?[^\s\p{L}\p{N}]{2,}[\r\n/]*| +(?!\S)'
