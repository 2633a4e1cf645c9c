/**
 * Turns offsets that Kafka holds into scratch Parquet files, and remembers which are done. It
 * commits to no table.
 */
@NullMarked
package dev.thaw.storage.sql.hot;

import org.jspecify.annotations.NullMarked;
