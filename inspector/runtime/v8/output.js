// The globals that produce output: text, notify, image, audio, generatedImage and content.
(core) => {
  const { report, site, refuse, stringify, quote } = core;
  const uncurry = (method) => Function.prototype.call.bind(method);
  const toWellFormed = uncurry(String.prototype.toWellFormed);
  const toLowerCase = uncurry(String.prototype.toLowerCase);
  const slice = uncurry(String.prototype.slice);
  const trim = uncurry(String.prototype.trim);
  const { isArray } = Array;
  const { iterator } = Symbol;
  const DETAILS = { __proto__: null, auto: true, low: true, high: true, original: true };

  const isRecord = (value) => typeof value === "object" && value !== null && !isArray(value);
  const isDataUrl = (url) => toLowerCase(slice(url, 0, 5)) === "data:";
  const add = (medium, value) => report(`"output","${medium}",${site()}`, quote(toWellFormed(value)));

  function asText(value) {
    const type = typeof value;
    const plain = value === null || (type !== "object" && type !== "function" && type !== "symbol");
    return plain ? `${value}` : (stringify(value) ?? "undefined");
  }

  function mediaUrl(medium, value) {
    const key = medium + "_url";
    let url = value;
    if (isRecord(value)) {
      url = value[key];
      if (url === undefined && value.type === medium && typeof value.data === "string" && value.data) {
        const type = value.mimeType || value.mime_type || "application/octet-stream";
        url = isDataUrl(value.data) ? value.data : `data:${type};base64,${value.data}`;
      }
    }
    if (typeof url !== "string" || !url) {
      refuse(`${medium}() takes a data: URL, an object with ${key}, or one MCP ${medium} block`);
    }
    if (!isDataUrl(url)) refuse(`${medium}() takes only a base64 data: URL, not a remote URL or a path`);
    return url;
  }

  function checkDetail(detail) {
    if (detail === undefined || detail === null) return;
    if (typeof detail !== "string" || !DETAILS[toLowerCase(detail)]) {
      refuse("The detail of an image must be auto, low, high or original");
    }
  }

  function image(value, detail) {
    const url = mediaUrl("image", value);
    checkDetail(detail ?? (isRecord(value) ? value.detail : undefined));
    add("image", url);
  }

  function addBlock(block) {
    const type = isRecord(block) ? block.type : undefined;
    if (type === "text" && typeof block.text === "string") add("text", block.text);
    else if (type === "image" || type === "audio") add(type, mediaUrl(type, block));
    else if (type === "resource" || type === "resource_link") add("text", asText(block));
    else refuse("content() takes an MCP content block or a list of them, such as result.content");
  }

  return {
    text(value) {
      add("text", asText(value));
    },
    notify(value) {
      const text = toWellFormed(asText(value));
      if (!trim(text)) refuse("notify() needs a text that is not empty");
      report(`"notify",${site()}`, quote(text));
    },
    image,
    audio(value) {
      add("audio", mediaUrl("audio", value));
    },
    generatedImage(result) {
      const hint = isRecord(result) ? result.output_hint : null;
      if (hint !== undefined && typeof hint !== "string") {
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
