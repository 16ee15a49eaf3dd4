// From ids to text.

drawTokens(byId("tokens"), data.tokens);
fill(byId("decoded"), drawProse(data.decoded),
  data.text !== data.decoded && [el("p.verdict.muted", "Without the special tokens:"), drawProse(data.text)]);
fill(byId("listed").lastElementChild, drawTable(["Index", "Id", "Text", "In the vocabulary"],
  data.tokens.map((token, index) => [index, token.id, drawAlone(token.piece), drawListed(token)])));
