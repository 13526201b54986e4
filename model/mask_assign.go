package model

import "strings"

// longestLook bounds the look at a value that may prove to be no secret, which keeps the search linear.
const longestLook = 256

// assignments finds secrets by the name before a colon or an equals sign.
func (f *finder) assignments(sign byte) {
	for i := 0; i < len(f.text); i++ {
		n := strings.IndexByte(f.text[i:], sign)
		if n < 0 {
			return
		}
		i += n
		if sign == ':' && (f.at(i+1) == '/' && f.at(i+2) == '/') {
			f.url(i + len("://"))
			continue
		}
		if f.at(i+1) == '\\' && f.at(i+2) == '/' {
			f.unsure = true
		}
		end := i
		for end > 0 && i-end < 40 && (f.text[end-1] == ' ' || quoteChar.has(f.text[end-1]) || f.text[end-1] == ']') {
			end--
		}
		if end < 3 {
			continue
		}
		if a, b := f.text[end-2], f.text[end-1]; mayEndSecretName(a, b) || a == 'u' && b == 'e' || a == 'i' && b == 'g' || a == 'r' && b == 'e' && sign == '=' {
			i = max(i, f.assignment(f.nameBefore(end), end, i)-1)
		}
	}
}

// nameBefore is the start of the name that ends at end.
func (f *finder) nameBefore(end int) int {
	start := end
	for start > 0 && end-start < maxSecretName && wordChar.has(f.text[start-1]) {
		start--
	}
	if f.at(start-1) == '\\' && f.at(start) == 'u' && start+5 < end {
		return start + 5
	}
	if f.at(start-1) == '\\' && start < end {
		return start + 1
	}
	return start
}

// assignment looks at what one name is set to, and returns the end of the secret, or 0.
func (f *finder) assignment(start, end, sign int) int {
	name := f.text[start:end]
	inQuery := f.text[sign] == '=' && end == sign && (f.at(start-1) == '?' || f.at(start-1) == '&' || strings.HasSuffix(f.text[:start], `\u0026`))
	named := secrecyOf(name)
	switch {
	case name == "value" || name == "Value":
		named = secrecyOf(f.wordBefore(start))
	case inQuery && (name == "key" || name == "sig" || strings.HasSuffix(name, "ignature")):
		named = secretIfRandom
	}
	if named == notSecret {
		return 0
	}
	f.unsure = true
	at := sign + 1
	switch f.text[sign:min(len(f.text), sign+2)] {
	case "==", "::":
		return 0
	case ":=", "=>":
		at++
	}
	for f.at(at) == ' ' || f.at(at) == '\t' {
		at++
	}
	quotedName := quoteChar.has(f.at(end))
	if quotedName && f.at(at) == '[' {
		return f.quotedList(named, at+1)
	}
	if opening := f.quoteAt(at); opening != "" {
		return f.quoted(named, at+len(opening), opening, quotedName)
	}
	if named == secretHeader || named == secretCookie {
		return f.header(named, at)
	}
	tight := f.text[sign] == '=' && end == sign && at == sign+1
	switch {
	case tight && classesIn(name)&lowerChar == 0:
		if f.at(f.look(at, bareChar|endChar)) == ' ' { // a command line, where ; or & starts the next command
			return f.bare(named, at, bareChar, true)
		}
		return f.bare(named, at, bareChar|endChar, true)
	case tight && (inQuery || name[0] == '-' || f.at(start-1) == ';'):
		return f.bare(named, at, bareChar, true)
	case f.startsLine(start) && !quotedName:
		return f.settingLine(named, at)
	}
	return f.bare(named, at, bareChar, false)
}

// wordBefore is the name in `name: DB_PASSWORD, value: ...`.
func (f *finder) wordBefore(i int) string {
	for end := i; end > 0 && i-end < 40; end-- {
		if alnumChar.has(f.text[end-1]) && f.at(end-2) != '\\' {
			return f.text[f.nameBefore(end):end]
		}
	}
	return ""
}

func (f *finder) startsLine(i int) bool {
	from := i
	for from > 0 && i-from < 80 && (f.text[from-1] == ' ' || f.text[from-1] == '\t') {
		from--
	}
	return from == 0 || f.text[from-1] == '\n' || strings.HasSuffix(f.text[:from], `\n`)
}

// quoteAt is the quote at i with the backslashes that escape it, or "".
func (f *finder) quoteAt(i int) string {
	end := i
	for f.at(end) == '\\' && end-i < 16 {
		end++
	}
	if f.at(end) == '"' || f.at(end) == '\'' {
		return f.text[i : end+1]
	}
	return ""
}

// quoted masks a literal. Unless its name was quoted too, the quote may be the one that
// ends a prompt such as "Password: ", and what follows it is code.
func (f *finder) quoted(named secrecy, start int, opening string, sure bool) int {
	if !sure && strings.IndexByte(" ),;+]}", f.at(start)) >= 0 {
		return 0
	}
	depth, quote := len(opening)-1, opening[len(opening)-1]
	end, slashes := start, 0
	for ; end < len(f.text) && f.text[end] != '\n' && (f.text[end] != quote || slashes%(2*depth+2) > depth); end++ {
		if slashes++; f.text[end] != '\\' {
			slashes = 0
		}
	}
	if closed := f.at(end) == quote; closed {
		end -= min(slashes, depth)
	} else if !sure {
		return 0
	}
	if !sure && named == secretIfLong && classesIn(f.text[start:end]) == lowerChar { // a parser's "token: 'identifier'"
		return 0
	}
	if from, ok := named.secretIn(f.text[start:end]); ok {
		f.add(start+from, end)
		return end
	}
	return 0
}

func (f *finder) quotedList(named secrecy, at int) (end int) {
	for {
		for strings.IndexByte(" ,\n", f.at(at)) >= 0 {
			at++
		}
		opening := f.quoteAt(at)
		if opening == "" {
			return end
		}
		if at = f.quoted(named, at+len(opening), opening, true); at == 0 {
			return end
		}
		end, at = at, at+len(opening)
	}
}

// header masks an Authorization or Cookie header that is not in quotes of its own.
func (f *finder) header(named secrecy, start int) int {
	if named == secretHeader {
		scheme := schemeLength(f.text[start:])
		if scheme == 0 {
			return f.bare(secretIfRandom, start, tokenChar, true)
		}
		return f.bare(secretAlways, start+scheme, tokenChar, true)
	}
	if sign := f.past(start, wordChar); f.at(sign) != '=' || !bareChar.has(f.at(sign+1)) {
		return 0
	}
	end := f.past(start, bareChar|endChar)
	for f.at(end-1) == ';' && f.at(end) == ' ' {
		end = f.past(end+1, bareChar|endChar)
	}
	f.add(start, end)
	return end
}

// settingLine masks "password: letmein" on a line of its own, as in YAML and INI files.
func (f *finder) settingLine(named secrecy, start int) int {
	end := f.look(start, bareChar|endChar)
	value := f.text[start:end]
	endsLine := end == len(f.text) || f.text[end] == '\n' || f.text[end] == '\r' || f.text[end] == '\\'
	if endsLine && len(value) >= 6 && !isCode(value) && !endChar.has(value[len(value)-1]) && !strings.ContainsAny(value, "._") {
		return f.bare(named, start, bareChar|endChar, true)
	}
	return f.bare(named, start, bareChar, false)
}

func (f *finder) look(start int, class charClass) int {
	end := start
	for end < len(f.text) && end-start < longestLook && class.has(f.text[end]) {
		end++
	}
	return end
}

// bare masks a value without quotes. Where that could be a variable or a word of a
// sentence, it must mix letters with digits.
func (f *finder) bare(named secrecy, start int, class charClass, literal bool) int {
	end := f.look(start, class)
	value := f.text[start:end]
	if _, ok := named.secretIn(value); !ok || isCode(value) {
		return 0
	}
	if classes := classesIn(value); !literal && (classes&digitChar == 0 || len(value) < 6 || named != secretAlways && classes&letterChar == 0 ||
		strings.ContainsAny(value, "._") && classes&^wordChar&^base64Char == 0 && !looksRandom(value) && value[len(value)-1] != '.') {
		return 0
	}
	end = f.past(end, class)
	for end > start+3 && strings.IndexByte(";,.", f.text[end-1]) >= 0 {
		end--
	}
	f.add(start, end)
	return end
}

// isCode knows calls, lookups, types and the words that say there is no value.
func isCode(value string) bool {
	name := strings.TrimRight(value, ",;:.)")
	if open := strings.IndexAny(name, "([<{"); open >= 0 && classesIn(name[:open])&^(letterChar|joinChar|base64Char) == 0 {
		return true
	}
	for _, word := range [...]string{
		"none", "null", "nil", "true", "false", "undefined", "string", "required", "optional", "boolean", "number", "object", "redacted",
	} {
		if strings.EqualFold(name, word) {
			return true
		}
	}
	return classesIn(name)&digitChar == 0 && (len(name) <= 10 && secrecyOf(name) != notSecret ||
		strings.HasPrefix(name, "self.") || strings.HasPrefix(name, "process.env"))
}
