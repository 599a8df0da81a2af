// Function names: how they are shortened, told apart and searched.

/* global functions, getOrAdd */
/* exported fullName, briefName, nameParts, matcher, exactness */

const fullName = each => each.demangled || each.name;

// Template arguments would fill any column before the function's own name came.
function withoutArguments(name) {
  let [brief, depth, from] = ['', 0, 0];
  for (const {0: token, index} of name.matchAll(/\boperator(?:<=>|<<|>>|->|[<>])|->| <[<=]? |[<>]/g)) {
    if (token === '<' && !depth++) brief += `${name.slice(from, index)}<\u2026`;
    if (token === '>' && depth && !--depth) from = index;
  }
  // Rust's <Type as Trait>::method says too little without its brackets.
  return depth || name.startsWith('<') ? name : brief + name.slice(from);
}

const briefName = each => each.brief || (each.brief = withoutArguments(fullName(each)));

// Gives each of some functions that look alike a mark: the arguments in which it differs.
function tellApart(namesakes) {
  const groups = [[namesakes.map((each, index) => (
    {each, words: [...fullName(each).split(/ *[<>,()] */), `#${index + 1}`], marks: []})), 0]];
  for (const [group, at] of groups) {
    const byWord = new Map();
    for (const member of group) getOrAdd(byWord, member.words[at], () => []).push(member);
    for (const [word = '', members] of byWord) {
      if (byWord.size > 1) for (const {marks} of members) marks.push(word || '\u2013');
      if (members.length > 1) groups.push([members, at + 1]);
      else members[0].each.mark = members[0].marks.join(', ');
    }
  }
}

// Parameters are the first part to be cut, so they do not tell a template's instances apart.
const byLook = new Map();
for (const each of functions) {
  getOrAdd(byLook, briefName(each).replace(/(\u2026>[^(]*)\(.*/s, '$1'), () => []).push(each);
}
byLook.forEach(tellApart);

// The name with dots for operators' signs and for what is in brackets, which may hold any character.
// The parenthesis that opens around a function which returns a pointer to a function becomes a space.
function outline(name) {
  const signs = /\boperator(?:\(\)|\[\]| [^(]*|[^\w\s(]+(?: (?=<))?)| <[<=]? /g;
  let depth = 0;
  return name.replace(signs, sign => '.'.repeat(sign.length)).replace(/^([^(]* )\((?=[*&])/, '$1 ')
      .replace(/./gs, char => {
        if ('([{<'.includes(char)) return depth++ ? '.' : char;
        if (')]}>'.includes(char) && depth) return --depth ? '.' : char;
        return depth ? '.' : char;
      });
}

// The return type and scopes, the function's own name, and the parameters.
function nameParts(each) {
  const brief = briefName(each);
  const plain = outline(brief);
  const end = plain.search(/(?<!decltype ?|'lambda\d*')\(\.*\)(?![\w &]*::)|$/);
  const begin = plain.slice(0, end).search(/[^:; *&]*$/);
  return [brief.slice(0, begin), brief.slice(begin, end), brief.slice(end)];
}

const bare = name => name.replace(/<\u2026>|\[abi:\w+\]/g, '');

// Every word has to occur in the name: mangled, in full, as displayed, or without templates.
function matcher(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean)
      .map(word => [word, word.replace(/<(\.\.\.)?>/g, '<\u2026>')]);
  return each => words.every(spellings => {
    if (!each.spellings) {
      each.spellings = [each.name, each.demangled, each.brief, bare(each.brief), each.mark]
          .join('\n').toLowerCase();
    }
    return spellings.some(word => each.spellings.includes(word));
  });
}

// Higher where the query is more of a matching function's name. Letters' case breaks ties.
function exactness(each, query) {
  const [scopes, own] = nameParts(each);
  const scoped = bare(scopes.slice(outline(scopes).lastIndexOf(' ') + 1) + own);
  const names = [bare(own), own, scoped, each.brief, fullName(each), each.name];
  const wanted = query.trim();
  return Math.max(...names.map((name, rank) =>
    name.toLowerCase() === wanted.toLowerCase() ? 1 + rank + (name === wanted) * names.length : 0));
}
