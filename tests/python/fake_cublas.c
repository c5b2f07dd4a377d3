/* A cuBLAS whose handle is the address of its SM count. */

int cublasGetSmCountTarget(const int *handle, int *count) {
    *count = *handle;
    return 0;
}

int cublasSetSmCountTarget(int *handle, int count) {
    *handle = count;
    return 0;
}
