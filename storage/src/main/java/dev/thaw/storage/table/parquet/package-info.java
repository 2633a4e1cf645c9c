/**
 * The tuned reader: from Parquet pages straight into record batches. It blocks on storage and
 * caches no data. Also the checksums of data files, for both readers and the writer.
 */
@NullMarked
package dev.thaw.storage.table.parquet;

import org.jspecify.annotations.NullMarked;
