package themes

import (
	"bytes"
	"errors"
	"fmt"
	"image/color"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"go.yaml.in/yaml/v3"
)

// maxFile bounds a theme file, in bytes.
const maxFile = 64 << 10

// Load returns the built-in theme of that name, or else reads the file at that path.
func Load(nameOrPath string) (Theme, error) {
	if name, ok := builtInName(nameOrPath); ok {
		return Theme{base: name}, nil
	}
	file, err := os.Open(nameOrPath)
	if errors.Is(err, fs.ErrNotExist) {
		return Theme{}, fmt.Errorf("theme %q is neither a file nor one of %s", nameOrPath, strings.Join(Names(), ", "))
	} else if err != nil {
		return Theme{}, fmt.Errorf("theme: %w", err)
	}
	defer file.Close()
	source, err := io.ReadAll(io.LimitReader(file, maxFile+1))
	if err != nil {
		return Theme{}, fmt.Errorf("theme: %w", err)
	}
	theme, err := Parse(source)
	if err != nil {
		return Theme{}, fmt.Errorf("theme %s: %w", nameOrPath, err)
	}
	return theme, nil
}

func builtInName(typed string) (string, bool) {
	name := strings.NewReplacer("colour", "color", "-", "", "_", "").Replace(strings.ToLower(strings.TrimSpace(typed)))
	if name == "nocolor" {
		name = None
	}
	return name, name == "" || slices.Contains(Names(), name)
}

// Parse reads a theme file: YAML with an optional base, and a colour for each role that it changes.
func Parse(source []byte) (Theme, error) {
	if len(source) > maxFile {
		return Theme{}, fmt.Errorf("the file is larger than %d KiB", maxFile>>10)
	}
	var theme Theme
	seen := map[string]int{}
	for decoder := yaml.NewDecoder(bytes.NewReader(source)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return theme, nil
		} else if err != nil {
			return Theme{}, err
		}
		top := document.Content[0]
		if top.Kind != yaml.MappingNode && top.Tag != "!!null" {
			return Theme{}, fmt.Errorf(`line %d: write one role a line, as in accent: "#7db4ff"`, top.Line)
		}
		for pair := range slices.Chunk(top.Content, 2) {
			key, value := pair[0], pair[1]
			name := strings.ReplaceAll(strings.ToLower(key.Value), "-", "_")
			if first, twice := seen[name]; twice {
				return Theme{}, fmt.Errorf("line %d: %s is already set on line %d", key.Line, name, first)
			}
			seen[name] = key.Line
			if value.Alias != nil {
				value = value.Alias
			}
			if err := theme.set(name, value.Value); err != nil {
				return Theme{}, fmt.Errorf("line %d: %w", key.Line, err)
			}
		}
	}
}

func (t *Theme) set(name, value string) (err error) {
	if name == "base" {
		var known bool
		if t.base, known = builtInName(value); !known {
			return fmt.Errorf("base %.40q is not one of %s", value, strings.Join(Names(), ", "))
		}
		return nil
	}
	role := slices.Index(roleNames[:], name)
	if role < 0 {
		return fmt.Errorf("%.40q is not base or a role: %s", name, strings.Join(roleNames[:], ", "))
	}
	if t.changes[role], err = parseColour(strings.TrimSpace(value)); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func parseColour(text string) (color.Color, error) {
	if text == "" {
		return nil, errors.New(`no colour; put it in quotes, as in "#7db4ff", since YAML reads a bare # as a comment`)
	}
	if index, err := strconv.ParseUint(text, 10, 8); err == nil && len(text) <= 3 {
		return ansi.IndexedColor(index), nil
	}
	digits, marked := strings.CutPrefix(text, "#")
	if marked && len(digits) == 3 {
		digits = string([]byte{digits[0], digits[0], digits[1], digits[1], digits[2], digits[2]})
	}
	hex, err := strconv.ParseUint(digits, 16, 24)
	if err != nil || len(digits) != 6 {
		return nil, fmt.Errorf(`%.40q is not a colour: write "#7db4ff", "#7bf" or a terminal colour from 0 to 255`, text)
	}
	return rgb(uint32(hex)), nil
}
