/**
 * Speaks the APIs of Confluent's, Apicurio's and AWS Glue's schema registries. It caches no schema
 * and knows no table.
 */
@NullMarked
package dev.thaw.codec.registry;

import org.jspecify.annotations.NullMarked;
