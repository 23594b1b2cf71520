// Snowball's English stemmer, which Python has from PyStemmer. Only `porter2` enters the scope that the search scripts share.
"use strict";

const porter2 = (() => {
  const VOWELS = new Set("aeiouy");
  const DOUBLES = ["bb", "dd", "ff", "gg", "mm", "nn", "pp", "rr", "tt"];
  const R1_PREFIXES = ["arsen", "commun", "emerg", "gener", "inter", "later", "organ", "past", "univers"];
  const WHOLE_WORDS = new Map(Object.entries({
    skis: "ski", skies: "sky", idly: "idl", gently: "gentl", ugly: "ugli", early: "earli", only: "onli", singly: "singl",
  }));
  const UNCHANGED = ["sky", "news", "howe", "atlas", "cosmos", "bias", "andes"];
  const KEEP_EED = ["proc", "exc", "succ"];
  const KEEP_ING = ["inn", "out", "cann", "herr", "earr", "even"];

  // In each table a suffix stands before any shorter one that it ends with, since only the longest counts.
  const STEP_1B = ["eedly", "ingly", "edly", "eed", "ing", "ed"];
  const STEP_2 = {
    ational: "ate", fulness: "ful", iveness: "ive", ization: "ize", ousness: "ous",
    biliti: "ble", lessli: "less", tional: "tion",
    alism: "al", aliti: "al", ation: "ate", entli: "ent", fulli: "ful", iviti: "ive", ogist: "og", ousli: "ous",
    abli: "able", alli: "al", anci: "ance", ator: "ate", enci: "ence", izer: "ize",
    bli: "ble", ogi: "og", li: "",
  };
  const STEP_3 = {
    ational: "ate", tional: "tion", alize: "al", ative: "", icate: "ic", iciti: "ic", ical: "ic", ness: "", ful: "",
  };
  const STEP_4 = {
    ement: "", able: "", ance: "", ence: "", ible: "", ment: "", ant: "", ate: "", ent: "",
    ion: "", ism: "", iti: "", ive: "", ize: "", ous: "", al: "", er: "", ic: "",
  };
  const ONLY_AFTER = { ogi: "l", li: "cdeghkmnrt", ion: "st" }; // the letters that may stand before these suffixes

  // The stem of a word of the letters a to z.
  function porter2(word) {
    if (word.length <= 2 || UNCHANGED.includes(word)) return word;
    if (WHOLE_WORDS.has(word)) return WHOLE_WORDS.get(word);
    word = markConsonantY(word);
    const r1 = firstRegion(word);
    const r2 = regionAfter(word, r1);
    word = step1a(word);
    word = step1b(word, r1);
    word = step1c(word);
    word = replaceSuffix(word, STEP_2, r1);
    word = replaceSuffix(word, STEP_3, word.endsWith("ative") ? r2 : r1);
    word = replaceSuffix(word, STEP_4, r2);
    word = step5(word, r1, r2);
    return word.replaceAll("Y", "y");
  }

  function markConsonantY(word) {
    if (!word.includes("y")) return word;
    let marked = "";
    for (const letter of word) {
      const isConsonantY = letter === "y" && (!marked || VOWELS.has(marked.at(-1)));
      marked += isConsonantY ? "Y" : letter;
    }
    return marked;
  }

  function firstRegion(word) {
    return R1_PREFIXES.find((prefix) => word.startsWith(prefix))?.length ?? regionAfter(word, 0);
  }

  function regionAfter(word, start) {
    for (let at = start + 1; at < word.length; at++) {
      if (VOWELS.has(word[at - 1]) && !VOWELS.has(word[at])) return at + 1;
    }
    return word.length;
  }

  function hasVowel(text) {
    return /[aeiouy]/.test(text);
  }

  function endsInShortSyllable(word) {
    if (word.endsWith("past")) return true;
    if (word.length < 2 || VOWELS.has(word.at(-1)) || !VOWELS.has(word.at(-2))) return false;
    return word.length === 2 || (!VOWELS.has(word.at(-3)) && !"wxY".includes(word.at(-1)));
  }

  function longestSuffix(word, suffixes) {
    return suffixes.find((suffix) => word.endsWith(suffix)) ?? "";
  }

  function step1a(word) {
    if (word.endsWith("sses")) return word.slice(0, -2);
    if (longestSuffix(word, ["ied", "ies"])) return word.slice(0, -3) + (word.length > 4 ? "i" : "ie");
    if (word.endsWith("s") && !longestSuffix(word, ["us", "ss"]) && hasVowel(word.slice(0, -2))) return word.slice(0, -1);
    return word;
  }

  function step1b(word, r1) {
    const suffix = longestSuffix(word, STEP_1B);
    if (!suffix) return word;
    const stem = word.slice(0, -suffix.length);
    if (suffix === "eed" || suffix === "eedly") return stem.length >= r1 && !KEEP_EED.includes(stem) ? `${stem}ee` : word;
    if (suffix === "ing" && KEEP_ING.includes(stem)) return word;
    if (suffix === "ing" && stem.length === 2 && stem[1] === "y") return `${stem[0]}ie`; // dying
    return hasVowel(stem) ? mendStem(stem, r1) : word;
  }

  function mendStem(stem, r1) {
    if (longestSuffix(stem, ["at", "bl", "iz"])) return `${stem}e`;
    if (longestSuffix(stem, DOUBLES)) return stem.length === 3 && "aeo".includes(stem[0]) ? stem : stem.slice(0, -1);
    if (stem.length === r1 && endsInShortSyllable(stem)) return `${stem}e`;
    return stem;
  }

  function step1c(word) {
    if (word.length > 2 && "yY".includes(word.at(-1)) && !VOWELS.has(word.at(-2))) return `${word.slice(0, -1)}i`;
    return word;
  }

  function replaceSuffix(word, replacements, region) {
    const suffix = longestSuffix(word, Object.keys(replacements));
    const stem = word.slice(0, word.length - suffix.length);
    if (!suffix || stem.length < region) return word;
    if (suffix in ONLY_AFTER && !ONLY_AFTER[suffix].includes(stem.at(-1))) return word;
    return stem + replacements[suffix];
  }

  function step5(word, r1, r2) {
    const stem = word.slice(0, -1);
    if (word.endsWith("e") && (stem.length >= r2 || (stem.length >= r1 && !endsInShortSyllable(stem)))) return stem;
    if (word.endsWith("ll") && stem.length >= r2) return stem;
    return word;
  }

  return porter2;
})();
