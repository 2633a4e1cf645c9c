/**
 * One name's hotset, coldset and merged tables. They point to the archive's own files wherever
 * those serve, and to scratch files for the rest. It never writes to a real table.
 */
@NullMarked
package dev.thaw.storage.sql.view;

import org.jspecify.annotations.NullMarked;
