// Translation. The service finds the page's messages by searching for calls of `t`, so always pass a literal.

const catalogue = await (await fetch("/panel/catalogue.json")).json();

export const language = (document.documentElement.lang = catalogue.language);

export function t(message, fields = {}) {
  return (catalogue.messages[message] ?? message).replace(/\{(\w+)\}/g, (_, name) => fields[name]);
}
