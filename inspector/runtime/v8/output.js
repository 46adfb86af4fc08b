// The globals that produce output: text, notify, image, audio, generatedImage and content.
(core) => {
  const { reportText, site, refuse, describe, stringify, serialise, quote, atEvent } = core;
  const uncurry = (method) => Function.prototype.call.bind(method);
  const toWellFormed = uncurry(String.prototype.toWellFormed);
  const toLowerCase = uncurry(String.prototype.toLowerCase);
  const slice = uncurry(String.prototype.slice);
  const exec = uncurry(RegExp.prototype.exec);
  const { parse } = JSON;
  const { keys, setPrototypeOf } = Object;
  const { isArray } = Array;
  const { iterator } = Symbol;
  const BLANK = /^[\t-\r\x85\p{Z}]*$/u; // Unicode's white space, which is not quite that of trim()
  const DETAILS = { __proto__: null, auto: true, low: true, high: true, original: true };

  const isText = (value) => typeof value === "string";
  const isObject = (value) => typeof value === "function" || (typeof value === "object" && value !== null);
  const isRecord = (value) => isObject(value) && !isArray(value);
  const ownFields = (value) => (isRecord(value) ? setPrototypeOf(value, null) : { __proto__: null });
  const isDataUrl = (url) => toLowerCase(slice(url, 0, 5)) === "data:";

  function add(medium, value, detail = "") {
    const fields = `"output","${medium}",${site()}`;
    reportText(medium === "text" ? fields : `${fields},"${detail}"`, toWellFormed(value));
    atEvent("output", medium, value);
  }

  function asText(value) {
    const type = typeof value;
    const plain = value === null || (type !== "object" && type !== "function" && type !== "symbol");
    return plain ? `${value}` : (stringify(value) ?? "undefined");
  }

  // Under Codex's code_mode_mcp_result_dedup, text(result) does not print the same value twice.
  const terseResults = new WeakSet();
  const isTerse = WeakSet.prototype.has.bind(terseResults), addTerse = WeakSet.prototype.add.bind(terseResults);

  function sameJson(one, other) {
    if (!isObject(one) || !isObject(other)) return one === other;
    const names = keys(one);
    let same = isArray(one) === isArray(other) && names.length === keys(other).length;
    for (let i = 0; same && i < names.length; i++) same = sameJson(one[names[i]], other[names[i]]);
    return same;
  }

  function withoutRepeat(json) {
    try {
      const result = parse(json), { content, structuredContent, isError } = result, block = content[0];
      const plain = content.length === 1 && block.type === "text" && keys(block).length === 2;
      if (isError || !plain || !isObject(structuredContent) || !sameJson(parse(block.text), structuredContent)) return json;
      delete result.content;
      return quote(result);
    } catch {
      return json;
    }
  }

  function member(value, key) {
    try {
      return isRecord(value) ? value[key] : undefined;
    } catch (error) {
      throw describe(error);
    }
  }

  function blockUrl(medium, block) {
    if (block.type !== medium || !isText(block.data) || !block.data) return undefined;
    const type = block.mimeType ?? block.mime_type;
    if (isDataUrl(block.data)) return block.data;
    return `data:${isText(type) ? type : "application/octet-stream"};base64,${block.data}`;
  }

  function checkedUrl(medium, url) {
    if (!isText(url) || !url) {
      refuse(`${medium}() takes a data: URL, an object with ${medium}_url, or one MCP ${medium} block`);
    }
    if (!isDataUrl(url)) refuse(`${medium}() takes only a base64 data: URL, not a remote URL or a path`);
    return url;
  }

  function blockDetail(block) {
    const detail = ownFields(block._meta)["codex/imageDetail"];
    return isText(detail) && DETAILS[detail] ? detail : "high";
  }

  // The URL, and the detail that goes with it if the script names none.
  // An MCP block is read through JSON, so toJSON counts and inherited members do not.
  function readMedia(medium, value, given) {
    if (!isRecord(value)) return { url: checkedUrl(medium, value), detail: "high" };
    if (given !== undefined) return { url: checkedUrl(medium, given), detail: "high" };
    const block = ownFields(parse(serialise(value, `read the ${medium} block`)));
    return { url: checkedUrl(medium, blockUrl(medium, block)), detail: blockDetail(block) };
  }

  function image(value, detail) {
    const given = member(value, "image_url");
    const own = given === undefined ? undefined : member(value, "detail");
    const media = readMedia("image", value, given);
    const wanted = detail ?? own ?? media.detail;
    if (!isText(own ?? "") || !isText(wanted) || !DETAILS[toLowerCase(wanted)]) {
      refuse("The detail of an image must be auto, low, high or original");
    }
    add("image", media.url, toLowerCase(wanted));
  }

  function isResource(block) {
    if (block.type === "resource_link") return isText(block.uri) && isText(block.name);
    const { uri, text, blob } = ownFields(block.resource);
    return block.type === "resource" && isText(uri) && (isText(text) || isText(blob));
  }

  function addBlock(value) {
    const json = isRecord(value) ? serialise(value, "read the content block") : "null";
    const block = ownFields(parse(json)), { type } = block;
    if (type === "text" && isText(block.text)) add("text", block.text);
    else if (type === "image") add(type, checkedUrl(type, blockUrl(type, block)), blockDetail(block));
    else if (type === "audio") add(type, checkedUrl(type, blockUrl(type, block)));
    else if (isResource(block)) add("text", json);
    else refuse("content() expects an MCP content block or a list of them, such as result.content");
  }

  return {
    markTerse: (result) => (isObject(result) && addTerse(result), result),
    text(value) {
      add("text", isTerse(value) ? withoutRepeat(asText(value)) : asText(value));
    },
    notify(value) {
      const text = toWellFormed(asText(value));
      if (exec(BLANK, text)) refuse("notify() needs a text that is not empty");
      reportText(`"notify",${site()}`, text);
      atEvent("notify", "", text);
    },
    image,
    audio(value) {
      add("audio", readMedia("audio", value, member(value, "audio_url")).url);
    },
    generatedImage(result) {
      const hint = isRecord(result) ? member(result, "output_hint") : null;
      if (hint !== undefined && !isText(hint)) {
        refuse("generatedImage() takes an object with image_url and, optionally, a string output_hint");
      }
      image(result);
      if (hint !== undefined) add("text", hint);
    },
    content(blocks) {
      if (typeof blocks !== "object" || typeof blocks?.[iterator] !== "function") addBlock(blocks);
      else for (const block of blocks) addBlock(block);
    },
  };
}
