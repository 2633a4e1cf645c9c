/**
 * The tuned reader, from Parquet pages straight to record batches, and the checksums of data files
 * for both readers and the writer. Start at {@code ParquetFile}. It blocks, and caches no data.
 */
@NullMarked
package dev.thaw.storage.table.parquet;

import org.jspecify.annotations.NullMarked;
