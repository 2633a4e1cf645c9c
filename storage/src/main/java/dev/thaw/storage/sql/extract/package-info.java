/**
 * Makes extracts: local Parquet files that hold just the checked columns that one query needs, for
 * an engine that knows nothing of Iceberg. Start at {@code TableExtractor}. It writes only to the
 * folder that it is given.
 */
@NullMarked
package dev.thaw.storage.sql.extract;

import org.jspecify.annotations.NullMarked;
