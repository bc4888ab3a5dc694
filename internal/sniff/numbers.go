package sniff

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skep/skep/internal/catalog/tabledef"
	"github.com/skep/skep/internal/diag/option"
	"github.com/skep/skep/internal/diag/quote"
	"github.com/skep/skep/internal/value/scalar"
	"github.com/skep/skep/schema"
)

// The styles of a number's choice.
const (
	decimalPoint = "."
	decimalComma = ","
)

// maxDigits is the maximum number of digits in a quantity. A longer number is an account or an identity number.
const maxDigits = 15

// numberChoices returns the ways to read some numbers that are worth trying: at most one for each decimal mark.
func numberChoices(values []string, fitDouble bool) (choices []choice) {
	if hasCodes(values) || mixesCurrencies(values) || isGroupedCode(values) {
		return nil
	}
	all := strings.Join(values, "\n")
	has := func(characters string) bool { return strings.ContainsAny(all, characters) }
	add := func(format, mark string) {
		c := choice{Type: numberType(values, mark, fitDouble), format: format}
		if format != "" {
			c.key = tabledef.NumberFormat
		}
		if has(".,") {
			c.style = mark
		}
		if c.Kind != schema.String {
			choices = append(choices, c)
		}
	}
	switch {
	case len(plainOnly(values)) == len(values):
		add("", decimalPoint)
	case slices.ContainsFunc(values, hasSpaceBetweenDigits) && has("."):
		add("1 234.5", decimalPoint)
	case has("'"):
		add("1'234.5", decimalPoint)
	default:
		add("1,234.5", decimalPoint)
	}
	if slices.ContainsFunc(values, hasSpaceBetweenDigits) {
		add("1 234,5", decimalComma)
	} else if has(".,") && !slices.ContainsFunc(values, hasDecimalPoint) {
		add("1.234,5", decimalComma)
	}
	return choices
}

// hasDecimalPoint reports whether a plain number has a point that cannot part thousands.
func hasDecimalPoint(value string) bool {
	_, fraction, found := strings.Cut(value, ".")
	return found && len(fraction) != 3 && isPlainNumber(value)
}

// plainOnly returns the values that have only the characters of Hive's own numbers.
func plainOnly(values []string) []string {
	return slices.DeleteFunc(slices.Clone(values), func(value string) bool {
		return !isFloatWord(value) && (strings.Trim(value, "0123456789.eE+-") != "" || strings.HasSuffix(value, "-"))
	})
}

func hasSpaceBetweenDigits(value string) bool {
	return strings.ContainsFunc(strings.TrimFunc(value, func(r rune) bool { return !unicode.IsDigit(r) }), unicode.IsSpace)
}

// hasCodes reports whether any value is an identifier that is better kept as text, such as a postcode or a phone number.
func hasCodes(values []string) bool {
	const minPhoneDigits = 9
	hasFractions := strings.Contains(strings.Join(values, ""), ".")
	return hasDottedCodes(values) || slices.ContainsFunc(values, func(value string) bool {
		digits := strings.TrimPrefix(value, "+")
		isLong := len(digits) > maxDigits || (digits != value && len(digits) >= minPhoneDigits)
		return strings.Trim(digits, "0123456789") == "" && ((len(digits) > 1 && digits[0] == '0') || (isLong && !hasFractions))
	})
}

// hasDottedCodes reports whether values are like 001.1 and 250.00. Amounts that are padded with zeros all have as many decimals.
func hasDottedCodes(values []string) bool {
	scales, hasZeros := map[int]bool{}, false
	for _, value := range values {
		if whole, fraction, found := strings.Cut(value, "."); found && areDigits(whole+fraction) {
			scales[len(fraction)], hasZeros = true, hasZeros || (len(whole) > 1 && whole[0] == '0')
		}
	}
	return hasZeros && len(scales) > 1
}

// isGroupedCode reports whether values are codes that only look like grouped numbers, exponents or debits, as 192.168.100.200,
// 555 123 456, 12E3 and (1) do.
func isGroupedCode(values []string) bool {
	all := func(is func(string) bool) bool {
		return !slices.ContainsFunc(values, func(value string) bool { return !is(value) })
	}
	joined := strings.Join(values, "")
	return all(func(value string) bool { return value[0] == '(' && strings.Trim(value, "0123456789()") == "" }) ||
		all(func(value string) bool { return strings.Count(value, ".") == 3 && !strings.Contains(value, ",") }) ||
		all(func(value string) bool {
			return len(value) == len(values[0]) && strings.Contains(value, " ") && strings.Trim(value, "0123456789 ") == ""
		}) ||
		(strings.ContainsAny(joined, "eE") && !strings.ContainsAny(joined, ".,+-") && !slices.ContainsFunc(values, isFloatWord))
}

// mixesCurrencies reports whether values have more than one currency sign, which is then data.
func mixesCurrencies(values []string) bool { return utf8.RuneCountInString(currenciesIn(values)) > 1 }

func currenciesIn(values []string) string {
	signs := []rune(strings.Join(values, ""))
	signs = slices.DeleteFunc(signs, func(r rune) bool { return !unicode.Is(unicode.Sc, r) })
	return string(slices.Compact(signs))
}

// numberType returns a type that holds every value exactly, with room for those of later files. It is a STRING if none does.
func numberType(values []string, mark string, fitDouble bool) schema.Type {
	const maxMoneyScale, exactInDouble = 6, 17
	digitsOf := func(text string) []rune {
		return slices.DeleteFunc([]rune(text), func(r rune) bool { return !unicode.IsDigit(r) })
	}
	whole, scale, digits, hasMark := 0, 0, 0, false
	for _, value := range values {
		exponent := 0
		switch at := strings.IndexAny(value, "eE"); {
		case (isFloatWord(value) || at >= 0) && fitDouble:
			return schema.Type{Kind: schema.Double}
		case isFloatWord(value):
			return schema.Type{Kind: schema.String}
		case at >= 0:
			exponent, _ = strconv.Atoi(value[at+1:]) // the reader refuses what is no exponent
			value = value[:at]
		}
		before, after, found := strings.Cut(strings.ReplaceAll(strings.ReplaceAll(value, "．", "."), "，", ","), mark)
		whole, scale, hasMark = max(whole, len(digitsOf(before))+exponent), max(scale, len(digitsOf(after))-exponent), hasMark || found
		digits = max(digits, len(strings.TrimLeft(string(digitsOf(value)), "0")))
	}
	switch {
	case whole+scale > scalar.MaxPrecision && !fitDouble:
		return schema.Type{Kind: schema.String}
	case (scale > maxMoneyScale && digits <= exactInDouble && fitDouble) || whole+scale > scalar.MaxPrecision:
		return schema.Type{Kind: schema.Double}
	case whole+scale > maxDigits:
		return schema.Type{Kind: schema.Decimal, Precision: scalar.MaxPrecision, Scale: scale}
	case hasMark:
		return schema.Type{Kind: schema.Decimal, Precision: 18, Scale: scale}
	}
	return schema.Type{Kind: schema.BigInt}
}

// settleNumbers chooses the decimal mark of values such as 1.234 and 1,234, and reports what else a reader should know of numbers.
func (g *Guess) settleNumbers(columns []*column, l *layout) {
	d := l.dialect
	open := settle(columns, number, g.options.DecimalMark)
	// Where the decimal mark is a comma, a spreadsheet puts semicolons between fields.
	if d.field == ";" {
		for _, c := range open {
			if c.choice().format != "" {
				c.prefer(decimalComma)
			}
		}
	}
	g.doubtDefiance(columns, number, aboutDecimals, g.options.DecimalMark)

	var codes, serials, exponents, grouped, debits, priced []*column
	for i, c := range columns {
		if c.kind == number && c.isTyped() && currenciesIn(c.examples) != "" {
			priced = append(priced, c)
		}
		if c.kind == number && c.isTyped() && strings.Contains(strings.Join(c.examples, ""), "(") {
			debits = append(debits, c)
		}
		// Only another column says that the one mark in these values parts thousands.
		isGrouped := c.kind == number && len(c.choices) > 1 && c.choice().Kind == schema.BigInt && c.choice().format != ""
		switch chosen := c.choice(); {
		case c.kind != number || (c.isGiven && len(c.choices) < 2):
		case !c.isTyped() && hasCodes(c.examples):
			codes = append(codes, c)
		case slices.Contains(open, c) && d.field != "," && (d.field == ";" || chosen.format != ""),
			isGrouped && chosen.style == decimalComma && hasThreeDecimals(l.rows(), i):
			example := c.examples[slices.IndexFunc(c.examples, func(value string) bool { return strings.ContainsAny(value, ".,") })]
			g.doubt(aboutDecimals, give("if that is "+quote.String(c.choices[1].style), option.DecimalMark, c.choices[1].style),
				"in column %s, %s is read with %s as the decimal mark", c.name, excerptOf(example), quote.String(chosen.style))
		case chosen.style == decimalComma && d.field == "," && chosen.Scale < 2 && g.options.DecimalMark == "":
			g.doubt(aboutDecimals, give("if the values are lists", option.Types, c.name+"=STRING"), "in column %s a comma is read as the decimal mark", c.name)
		case isGrouped && (d.field != "," || chosen.style == decimalComma):
			grouped = append(grouped, c)
		case c.isTyped() && isNamedAsDate(c.name) && len(plainOnly(c.examples)) == len(c.examples):
			serials = append(serials, c)
		case chosen.Kind == schema.Double && !slices.ContainsFunc(c.examples, isPlainNumber):
			exponents = append(exponents, c)
		}
	}
	if codes != nil {
		g.note("Codes with leading zeros or many digits stay STRING, in %s.", listColumns(codes))
	}
	if grouped != nil {
		g.note("The mark before three digits is read as parting thousands in %s, since other columns have the other decimal mark.", listColumns(grouped))
	}
	if priced != nil {
		g.note("The currency sign is dropped in %s.", listColumns(priced))
	}
	if debits != nil {
		g.note("Numbers in parentheses are read as negative, in %s.", listColumns(debits))
	}
	if exponents != nil {
		g.note("Numbers with exponents are DOUBLE, which is not exact, in %s.", listColumns(exponents))
	}
	if serials != nil {
		g.note("Read as numbers, though the name suggests a date: %s. For dates such as 20240131, give %s COLUMN=DATE. "+
			"A spreadsheet's serial number counts days from 1899-12-30.", listColumns(serials), option.Types)
	}
}

// hasThreeDecimals reports whether a column of values such as 48.137 is more like measurements than counts, of which some would be
// below a thousand, or many round.
func hasThreeDecimals(rows [][]string, column int) bool {
	values, round := 0, 0
	for _, row := range rows {
		if column >= len(row) || kindOf(row[column]) != number {
			continue
		}
		if !strings.Contains(row[column], ".") {
			return false
		}
		if values++; strings.HasSuffix(trim(row[column]), "00") {
			round++
		}
	}
	return 2*round < values
}

func isNamedAsDate(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "_"), func(word string) bool {
		return slices.Contains([]string{"date", "dt", "datetime", "born", "birthday", "dob", "datum"}, word) || strings.HasSuffix(word, "日期")
	})
}
