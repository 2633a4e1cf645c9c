/**
 * Says which column holds which part of a record ({@code TableLayout}), and which topic an archive
 * belongs to ({@code TopicIdentity}). It reads only table metadata.
 */
@NullMarked
package dev.thaw.storage.table.layout;

import org.jspecify.annotations.NullMarked;
