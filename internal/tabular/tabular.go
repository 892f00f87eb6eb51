// Package tabular reads and writes tables in files, as people really save them: CSV and other
// separated text, JSON Lines, Parquet, xlsx and raw lines, gzipped or not.
//
// Everything streams. A cell is text or NULL; Reader.Time, Reader.Integer and Reader.Decimal read
// the usual spellings of values, and refuse to guess between two readings.
package tabular

import (
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/encoding/htmlindex"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits of what is read. Input past one is refused with a message that names it.
const (
	maxRowBytes      = 16 << 20
	maxColumns       = 16_384
	maxWorkbookBytes = 256 << 20
	maxWorkbookXML   = 4 << 30
	// headerRows is how far down a header may be.
	headerRows = 50
	// lookAheadBytes bounds the rows held while a value that settles an ambiguous one is sought.
	lookAheadBytes = 64 << 20
)

// Format is a kind of file.
type Format string

// The formats. To a Reader, CSV is text with any separator.
const (
	CSV     Format = "csv"
	TSV     Format = "tsv"
	JSONL   Format = "jsonl"
	Parquet Format = "parquet"
	XLSX    Format = "xlsx"
	Lines   Format = "lines"
)

// ParseFormat reads the name of a format or its usual file extension.
func ParseFormat(name string) (Format, error) {
	switch format := Format(strings.ToLower(name)); format {
	case CSV, TSV, JSONL, Parquet, XLSX, Lines:
		return format, nil
	case "json", "ndjson":
		return JSONL, nil
	}
	return "", fmt.Errorf("unknown format %q: use csv, tsv, jsonl, parquet, xlsx or lines", name)
}

// FormatOf returns the format that a file's name announces, or "", and whether it ends in .gz.
func FormatOf(filename string) (format Format, gzipped bool) {
	name, gzipped := strings.CutSuffix(strings.ToLower(filename), ".gz")
	if format, err := ParseFormat(strings.TrimPrefix(path.Ext(name), ".")); err == nil {
		return format, gzipped
	}
	return "", gzipped || path.Ext(name) == ".tgz"
}

// HeaderRule says whether separated text or a sheet names its columns.
type HeaderRule int

const (
	// HeaderRequired skips any title above the row that names the most of Options.Columns.
	HeaderRequired HeaderRule = iota
	// HeaderOptional is HeaderAbsent unless a row near the top is mostly names of Options.Columns.
	HeaderOptional
	// HeaderAbsent takes every row as data, in the order of Options.Columns.
	HeaderAbsent
)

// Options say how to read a file. The zero value finds out from the file what it can.
type Options struct {
	// Name is the file's name, a hint at its format.
	Name   string
	Format Format
	// Encoding names the encoding of text that has no byte-order mark. Empty means UTF-8.
	Encoding string
	// Separator is the text between cells. `\t` and "tab" stand for a tab.
	Separator string
	// Sheet names the sheet of a workbook. Empty means the one that has Columns.
	Sheet string
	// Columns are the names that the caller knows, by which the header is found.
	// Without any, the header is the first row.
	Columns []string
	Header  HeaderRule
	// AnyWidth, with HeaderAbsent and no Columns, gives each row of separated text or a sheet the
	// cells that it has. The header is then empty.
	AnyWidth bool
	// NullText, if set, is the only text that separated text has for NULL. An empty cell is then
	// empty text, and every other cell is taken as it is.
	NullText *string
	// DateOrder is "dmy", "mdy" or "ymd", for dates such as 01/02/2024.
	DateOrder string
	// DecimalMark is "." or ",", for numbers such as 1,234.
	DecimalMark string
	// Location is the zone of times that name none. Nil means UTC.
	Location *time.Location
	// TempDir holds Parquet and xlsx input while it is read, since neither is read front to back.
	TempDir string
}

// Cell is one value. A NULL cell has no text.
type Cell struct {
	Text string
	Null bool
}

// Row has one cell for each column of the header.
type Row struct {
	// Line is where the row starts, from 1. In Parquet and a JSON array it counts rows.
	Line  int
	Cells []Cell
}

// Text returns a cell's text without surrounding space. A column of -1 is empty.
func (r Row) Text(column int) string {
	if column < 0 {
		return ""
	}
	return strings.TrimSpace(r.Cells[column].Text)
}

// RowError reports a row that cannot be read. Reading may go on with the next one.
type RowError struct {
	Line int
	Err  error
}

func (e *RowError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }
func (e *RowError) Unwrap() error { return e.Err }

// ErrAmbiguous marks a value with two readings, between which nothing in the file decides.
var ErrAmbiguous = errors.New("ambiguous")

// ErrPassedOver marks a bad row that took several lines with it, which may have been rows of their own.
var ErrPassedOver = errors.New("were passed over")

var errNotUTF8 = errors.New("the text is not UTF-8: name its encoding, as in --encoding gbk")

// Decode turns text in the named encoding into UTF-8. A byte-order mark overrides the name and is
// dropped. With no name, the bytes pass unchanged.
func Decode(r io.Reader, encoding string) (io.Reader, error) {
	decoder := transform.Nop
	if encoding != "" {
		named, err := htmlindex.Get(encoding)
		if err != nil {
			return nil, fmt.Errorf("unknown encoding %q: use a name such as utf-8, gbk, gb18030, big5 or latin1", encoding)
		}
		if named != textunicode.UTF8 {
			return transform.NewReader(r, textunicode.BOMOverride(named.NewDecoder())), nil
		}
	}
	return transform.NewReader(r, textunicode.BOMOverride(decoder)), nil
}

// nameKey makes "Inst ID", "instId" and "t.inst_id" all equal to "inst_id".
func nameKey(name string) string {
	name = strings.TrimRight(name, ". ")
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name[strings.LastIndexByte(name, '.')+1:])
}

// excerpt shortens a value for a message.
func excerpt(text string) string {
	const most = 60
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}
