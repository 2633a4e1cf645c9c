/**
 * Writes Kafka's records to scratch Parquet files, and remembers which offsets are written: start
 * at {@code HotFileCache}. It commits to no real table.
 */
@NullMarked
package dev.thaw.storage.sql.hot;

import org.jspecify.annotations.NullMarked;
