/* Making a stream on a partition, by whichever means this GPU and driver have. */
#ifndef GPUSHIM_STREAM_H
#define GPUSHIM_STREAM_H

#include <gpushim/partition.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A vendor's stream, together with whatever confines it. */
typedef struct gpushim_stream gpushim_stream;

/** What confines a stream. */
typedef enum gpushim_backend {
    GPUSHIM_BACKEND_AUTO = 0, /**< The stream field, or else a green context; on AMD a CU mask. */
    GPUSHIM_BACKEND_STREAM_FIELD = 1, /**< Exact, and quick to change. A private interface. */
    GPUSHIM_BACKEND_GREEN_CONTEXT =
        2,                      /**< Public interfaces only. Fixed, and may get fewer TPCs. */
    GPUSHIM_BACKEND_CU_MASK = 3 /**< HIP's. Fixed. */
} gpushim_backend;

/** How to make a stream. Zero it, then set `size` to sizeof(gpushim_stream_options). */
typedef struct gpushim_stream_options {
    size_t size;
    gpushim_backend backend;
    int priority;   /**< As for cudaStreamCreateWithPriority. A CU mask allows only 0. */
    unsigned flags; /**< 0 or GPUSHIM_NO_CLUSTERS. */
} gpushim_stream_options;

/** Makes a stream whose work stays inside the partition. On CUDA it is non-blocking, and shares the
 * primary context's memory and kernels. `options` may be NULL. The partition need not outlive the
 * call. The caller frees the stream with gpushim_stream_destroy. */
GPUSHIM_API gpushim_status gpushim_stream_create(const gpushim_partition *partition,
                                                 const gpushim_stream_options *options,
                                                 gpushim_stream **stream);

/** Waits for the stream's work, and frees it. NULL is allowed. */
GPUSHIM_API void gpushim_stream_destroy(gpushim_stream *stream);

/** The CUstream, cudaStream_t or hipStream_t to launch on; NULL for NULL. `stream` owns it. */
GPUSHIM_API void *gpushim_stream_handle(const gpushim_stream *stream);

/** The back end that was used; GPUSHIM_BACKEND_AUTO only for NULL. */
GPUSHIM_API gpushim_backend gpushim_stream_backend(const gpushim_stream *stream);

/** The TPCs that the stream got when it was made: those asked for, or with a green context perhaps
 * only some of them. NULL for NULL. `stream` owns it. */
GPUSHIM_API const gpushim_partition *gpushim_stream_partition(const gpushim_stream *stream);

/** "auto", "stream-field", "green-context" or "cu-mask"; NULL past the last. The text is static. */
GPUSHIM_API const char *gpushim_backend_name(gpushim_backend backend);

#ifdef __cplusplus
}
#endif

#endif
