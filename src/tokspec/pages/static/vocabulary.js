// The lab's search: the tokens that were found, and where the examined one comes from.

const ORIGINS = {
  merged: "These merges make it from its characters:",
  alphabet: "It is in the alphabet, with which every word starts. No merge makes it.",
  byte: "It stands for one byte of a character that the vocabulary lacks.",
  added: "It is an added token: where a text has its listed spelling, it is found before the model sees any word.",
  listed: "This model has no merges. The token is an entry in its list.",
  unreachable: "No merges lead to it from its own characters.",
};

/** The tokens are radio buttons, so that they are one Tab stop and the arrow keys walk them. */
function showFound({ total, tokens }, query, examined) {
  const shown = total > tokens.length ? `, of which ${tokens.length} are shown` : "";
  const isInexact = query && total > 0 && !tokens[0].match;
  fill(byId("found-about"), `${amountOf(total, "token")}${shown}.`, isInexact && " None is exactly this.");
  fill(byId("found"), tokens.map((token) => {
    const input = el("input", { type: "radio", name: "token", value: token.id });
    input.checked = token.id === examined;
    return el("label.box", input, token.match && el("small.match", token.match), drawAlone(token.piece), el("small", token.id));
  }));
  byId("more-found").hidden = total === tokens.length;
}

function showOrigin(token) {
  const rows = (token.moves ?? []).map((move) => [drawMove(move), el("span.muted", factsOf(move))]);
  fill(byId("origin"),
    el("p.move", drawAlone(token.piece, 2), el("span.muted", `id ${token.id} · the vocabulary lists it as `, drawListed(token))),
    el("p", ORIGINS[token.kind]),
    rows.length > 0 && el("div.scroll", drawTable(["Merge", "Detail"], rows)));
}
