// Package builtin links skep's own file formats into a program. Each registers itself with package formats.
package builtin

import (
	_ "github.com/skep/skep/internal/fileformat/arrowipc" // STORED AS ARROW
	_ "github.com/skep/skep/internal/fileformat/avro"     // STORED AS AVRO
	_ "github.com/skep/skep/internal/fileformat/orc"      // STORED AS ORC
	_ "github.com/skep/skep/internal/fileformat/parquet"  // STORED AS PARQUET
	_ "github.com/skep/skep/internal/fileformat/rcfile"   // STORED AS RCFILE
	_ "github.com/skep/skep/internal/fileformat/sequence" // STORED AS SEQUENCEFILE
	_ "github.com/skep/skep/internal/fileformat/text"     // STORED AS TEXTFILE, and its variants
	_ "github.com/skep/skep/internal/fileformat/xlsx"     // STORED AS XLSX
)
