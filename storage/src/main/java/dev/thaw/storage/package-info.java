/**
 * Three products, which never use each other's insides: {@code replay}, {@code archive} and {@code
 * sql}. They share {@code table} (Iceberg), {@code kafka} (Thaw's own clients), {@code safety},
 * {@code record}, {@code failure} and {@code threads}. Only {@code inspect} sees into all three.
 */
@NullMarked
package dev.thaw.storage;

import org.jspecify.annotations.NullMarked;
