// Translation. The service finds the page's messages by searching for calls of `t`, so always pass a literal.

const CHOSEN = "wakeledger.language";
const preferred = navigator.languages.find((tag) => /^(en|zh)\b/.test(tag));

/** Sent with every request. The service answers in this language, unless its config names one. */
export const LANGUAGE_HEADER = {
  "Wakeledger-Language": localStorage.getItem(CHOSEN) ?? (preferred?.startsWith("zh") ? "zh-CN" : "en"),
};

const catalogue = await (await fetch("/panel/catalogue.json", { headers: LANGUAGE_HEADER })).json();

export const { circumstances } = catalogue;
export const language = (document.documentElement.lang = catalogue.language);

export function t(message, fields = {}) {
  return (catalogue.messages[message] ?? message).replace(/\{(\w+)\}/g, (_, name) => fields[name]);
}

export function switchLanguage() {
  localStorage.setItem(CHOSEN, language === "en" ? "zh-CN" : "en");
  location.reload();
}
