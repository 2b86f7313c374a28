/* speed = -k[0] * error + k[1] * sway on each axis, as an FMU of FMI 2 and of FMI 3.
 * Value references: 0-2 errors, 3-5 sways, 6-8 speeds, 9-10 k, 11 when it fails,
 * and 12 the share of the x error at initialisation that is added to the x speed. */
#include <stdbool.h>
#include <stdlib.h>

enum { OK = 0, ERROR = 3, K = 9, FAILS_AT = 11, KEEPS = 12, FIRST = 13, COUNT = 14 };

static void *make(void) {
    double *v = calloc(COUNT, sizeof *v);
    v[FAILS_AT] = 1e9;
    return v;
}

static int step(double *v, double time_s) {
    for (int i = 0; i < 3; i++) v[6 + i] = -v[K] * v[i] + v[K + 1] * v[3 + i];
    v[6] += v[KEEPS] * v[FIRST];
    return time_s >= v[FAILS_AT] ? ERROR : OK;
}

static int initialise(double *v) {
    v[FIRST] = v[0];
    return OK;
}

void *fmi2Instantiate(void) { return make(); }
void fmi2FreeInstance(void *v) { free(v); }
int fmi2ExitInitializationMode(double *v) { return initialise(v); }
int fmi2DoStep(double *v, double time_s) { return step(v, time_s); }
int fmi2SetReal(double *v, const unsigned *refs, size_t n, const double *values) {
    while (n--) v[refs[n]] = values[n];
    return OK;
}
int fmi2GetReal(double *v, const unsigned *refs, size_t n, double *values) {
    while (n--) values[n] = v[refs[n]];
    return OK;
}

/* One variable at a time, which may be an array. */
void *fmi3InstantiateCoSimulation(void) { return make(); }
void fmi3FreeInstance(void *v) { free(v); }
int fmi3ExitInitializationMode(double *v) { return initialise(v); }
int fmi3DoStep(double *v, double time_s) { return step(v, time_s); }
int fmi3SetFloat64(double *v, const unsigned *ref, size_t one, const double *values, size_t n) {
    while (n--) v[*ref + n] = values[n];
    return OK;
}
int fmi3GetFloat64(double *v, const unsigned *ref, size_t one, double *values, size_t n) {
    while (n--) values[n] = v[*ref + n];
    return OK;
}
