package orc

import (
	"io"
	"slices"

	"github.com/skep/skep/internal/fileformat/datasource"
	"github.com/skep/skep/internal/fileformat/orc/orcpb"
	"github.com/skep/skep/internal/fileformat/rowgroup"
	"github.com/skep/skep/schema"
)

const software = "skep"

// writer writes one file, with its rows in order.
type writer struct {
	rowgroup.Writer[*encodedStripe]
	format  *format
	out     io.Writer
	written int

	types    []schema.Type // in pre-order
	rows     int
	stripes  []*orcpb.Stripe
	metadata orcpb.List
	totals   []statistics

	// These are for a file of events.
	keys      []byte
	operation int64
}

func (f *format) NewWriter(out io.Writer, options datasource.WriteOptions) (datasource.Writer, error) {
	if f.traits.WriteError != nil {
		return nil, f.traits.WriteError
	}
	w := &writer{format: f, out: out, types: flatten(nil, schema.StructOf(f.columns...))}
	w.totals = make([]statistics, len(w.types))
	w.Writer = rowgroup.Writer[*encodedStripe]{
		Pool: f.pool, Threads: options.Threads, Store: f.target.Store, Emit: w.emitStripe,
		NewEncoder: func() rowgroup.Encoder[*encodedStripe] { return (&stripeEncoder{format: f}).encode },
	}
	if f.hasEvents {
		return &eventWriter{writer: w}, w.emit([]byte(magic))
	}
	return w, w.emit([]byte(magic))
}

func (w *writer) emit(parts ...[]byte) error {
	for _, part := range parts {
		if _, err := w.out.Write(part); err != nil {
			return err
		}
		w.written += len(part)
	}
	return nil
}

func (w *writer) emitStripe(data []byte, rows int, s *encodedStripe) error {
	w.rows, w.keys = w.rows+rows, append(w.keys, s.lastKey...)
	w.stripes = append(w.stripes, &orcpb.Stripe{
		Offset: set(w.written), Rows: set(rows),
		IndexLength: set(len(s.index)), DataLength: set(len(data)), FooterLength: set(len(s.footer)),
	})

	var columns orcpb.List
	for id, stats := range s.statistics {
		columns.Items = append(columns.Items, stats.encode(w.types[id]))
		w.totals[id].add(stats)
	}
	w.metadata.Items = append(w.metadata.Items, marshal(&columns))
	return w.emit(s.index, data, s.footer)
}

func (w *writer) Close() error {
	if err := w.Finish(); err != nil {
		return err
	}

	f, calendar := w.format, prolepticCalendar
	if f.target.Hybrid {
		calendar = hybridCalendar
	}
	footer := &orcpb.Footer{
		HeaderLength: set(len(magic)), ContentLength: set(w.written), Stripes: w.stripes, Rows: set(w.rows),
		Stride: set(f.stride), Calendar: set(calendar), Software: new(software),
	}
	if f.hasEvents {
		footer.UserItems = w.eventMetadata()
	}
	for id, t := range w.types {
		footer.Types = append(footer.Types, encodeType(t, id))
		footer.Statistics = append(footer.Statistics, w.totals[id].encode(t))
	}

	storedMetadata, _ := f.appendChunks(nil, marshal(&w.metadata))
	storedFooter, _ := f.appendChunks(nil, marshal(footer))
	postscript := marshal(&orcpb.PostScript{
		FooterLength: set(len(storedFooter)), MetadataLength: set(len(storedMetadata)),
		Compression: set(f.codec), ChunkSize: set(f.chunkBytes),
		Version: []uint64{0, 12}, WriterVersion: set(versionOfDecimalFixed), Magic: new(magic),
	})
	return w.emit(slices.Concat(storedMetadata, storedFooter, postscript, []byte{byte(len(postscript))}))
}

// appendChunks appends a stream in its stored form. It also returns where each chunk starts in that, and where the last
// ends.
func (f *format) appendChunks(dst, stream []byte) (_ []byte, starts []int) {
	codec, first := codecs[f.codec], len(dst)
	if codec == nil {
		return append(dst, stream...), nil
	}
	for chunk := range slices.Chunk(stream, f.chunkBytes) {
		start := len(dst)
		dst = codec.Append(append(dst, 0, 0, 0), chunk)
		header := (len(dst) - start - 3) << 1
		if header>>1 >= len(chunk) {
			dst, header = append(dst[:start+3], chunk...), len(chunk)<<1|1
		}
		dst[start], dst[start+1], dst[start+2] = byte(header), byte(header>>8), byte(header>>16)
		starts = append(starts, start-first)
	}
	return dst, append(starts, len(dst)-first)
}
