/* A whole stack in C: it lands, locks and lifts over Modbus, in lockstep with the emulator.
 *
 * It is for the `rtg` preset, a 40ft container and `holes: ideal`, in calm air. It takes the
 * nearest hole for the target's, so it must start within a quarter of a metre.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <math.h>
#include <modbus/modbus.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#define TICK_S 0.02
#define DEG (M_PI / 180)

/* The map, as the rig file gives it. Registers count from 0 here, and from 1 there. */
enum { X, Y, SKEW, HOIST, AXES, PLC_UNIT = 5 };
enum { CONTROL = 0, STATUS = 3, SPEED = 4, POSITION = 6 };
enum { OUTPUTS = 0, SPREADER = 10, ROPE_LOAD = 13, JOB_TOP = 34 };
enum { ALL_LANDED = 0x0F, ALL_LOCKED = 0xF0 };
static const double SPEED_SCALE[AXES] = {6.14e-5, 7.88e-5, 5.25e-5 * DEG, 4.88e-5};
static const double ROPES_STIFFNESS_N = 4 * 60e6, SKEW_FREQUENCY_RATIO = 0.71;

/* Where each camera's twistlock is on the spreader. */
static const double CORNER_M[2][2] = {{1.1295, 5.9925}, {-1.1295, -5.9925}};

struct axis { double error, rate, sway; }; /* spreader minus target; spreader minus drive */
struct view { double captured_s, off_m[2], innovation_m[2]; int is_new; };
struct readings { double speed[AXES], rope_m, height_m; int status[AXES], spreader; };

static modbus_t *bus;

static void require(int held, const char *what) {
    if (held) return;
    fprintf(stderr, "%s: %s\n", what, modbus_strerror(errno));
    exit(1);
}

static const char *told(const char *name) {
    require(getenv(name) != NULL, name);
    return getenv(name);
}

static double clamp(double value, double limit) { return fmax(-limit, fmin(value, limit)); }

static double from_rig_file(const char *key) {
    FILE *rig = fopen(told("CRANELAB_RIG"), "r");
    char word[256];
    double value = NAN;
    require(rig != NULL, "the rig file");
    while (isnan(value) && fscanf(rig, "%255s", word) == 1)
        if (!strcmp(word, key)) require(fscanf(rig, "%lf", &value) == 1, key);
    fclose(rig);
    require(!isnan(value), key);
    return value;
}

static FILE *join_lockstep(void) {
    struct sockaddr_in to = {.sin_family = AF_INET};
    to.sin_addr.s_addr = inet_addr(told("CRANELAB_HOST"));
    to.sin_port = htons(atoi(told("CRANELAB_LOCKSTEP_PORT")));
    int link = socket(AF_INET, SOCK_STREAM, 0);
    require(connect(link, (struct sockaddr *)&to, sizeof to) == 0, "the lockstep link");
    return fdopen(link, "r");
}

static void read_unit(int unit, int count, uint16_t *words) {
    modbus_set_slave(bus, unit);
    require(modbus_read_registers(bus, 0, count, words) == count, "a read");
}

static void write_unit(int unit, int first, int count, const uint16_t *words) {
    modbus_set_slave(bus, unit);
    require(modbus_write_registers(bus, first, count, words) == count, "a write");
}

static uint32_t doubleword(const uint16_t *words) { return (uint32_t)words[0] << 16 | words[1]; }

static double real(const uint16_t *words) {
    union { uint32_t bits; float value; } both = {doubleword(words)};
    return both.value;
}

static struct readings read_crane(double feet_at_no_rope_m) {
    struct readings now;
    uint16_t words[JOB_TOP + 2];
    for (int axis = X; axis < AXES; axis++) {
        read_unit(axis + 1, POSITION + 2, words);
        now.status[axis] = words[STATUS];
        now.speed[axis] = (int16_t)words[SPEED] * SPEED_SCALE[axis];
    }
    now.rope_m = (int32_t)doubleword(words + POSITION) * 1e-4; /* the hoist was read last */
    read_unit(PLC_UNIT, JOB_TOP + 2, words);
    double stretched_m = now.rope_m * (1 + real(words + ROPE_LOAD) / ROPES_STIFFNESS_N);
    now.height_m = feet_at_no_rope_m - stretched_m - real(words + JOB_TOP);
    now.spreader = words[SPREADER];
    return now;
}

/* The next word on the way to running: the skew is CiA 402, and the others are ABB Drives. */
static uint16_t control_word(int axis, int status) {
    if (axis != SKEW) return status & 0x01 ? 0x047F : 0x047E;
    return status & 0x02 ? 0x0F : status & 0x01 ? 0x07 : 0x06;
}

static void note_hole(struct view *views, const char *line) {
    char letter;
    double at_s, x_m, y_m;
    if (sscanf(line, "ideal-hole spreader-%c %lf %lf %lf", &letter, &at_s, &x_m, &y_m) != 4) return;
    int camera = letter == 'b';
    struct view *view = &views[camera];
    double off_m[2] = {CORNER_M[camera][X] - x_m, CORNER_M[camera][Y] - y_m};
    double distance_m = hypot(off_m[X], off_m[Y]);
    if (at_s == view->captured_s && distance_m > hypot(view->off_m[X], view->off_m[Y])) return;
    *view = (struct view){.captured_s = at_s, .off_m = {off_m[X], off_m[Y]}, .is_new = 1};
}

/* How far each axis's estimate is from what the cameras say. Returns 0 unless both see a hole. */
static int compare(struct view *views, const struct axis *axes, double now_s, double *innovation) {
    for (int camera = 0; camera < 2; camera++) {
        struct view *view = &views[camera];
        double then[HOIST];
        if (!view->is_new) continue;
        for (int i = X; i < HOIST; i++)
            then[i] = axes[i].error - axes[i].rate * (now_s - view->captured_s);
        view->innovation_m[X] = view->off_m[X] - (then[X] - then[SKEW] * CORNER_M[camera][Y]);
        view->innovation_m[Y] = view->off_m[Y] - (then[Y] + then[SKEW] * CORNER_M[camera][X]);
        view->is_new = 0;
    }
    if (now_s - fmin(views[0].captured_s, views[1].captured_s) > 0.25) return 0;
    innovation[X] = (views[0].innovation_m[X] + views[1].innovation_m[X]) / 2;
    innovation[Y] = (views[0].innovation_m[Y] + views[1].innovation_m[Y]) / 2;
    innovation[SKEW] = (views[1].innovation_m[X] - views[0].innovation_m[X]) / (2 * CORNER_M[0][Y]);
    return 1;
}

/* A Luenberger observer of the pendulum, with all three of its poles at -p. */
static void observe(struct axis *axis, double omega, double drive_speed, double innovation) {
    const double p = 1.5, omega2 = omega * omega;
    axis->rate += TICK_S * (-omega2 * axis->sway + (3 * p * p - omega2) * innovation);
    axis->error += TICK_S * (axis->rate + 3 * p * innovation);
    axis->sway += TICK_S * (axis->rate - drive_speed + (3 * p - p * p * p / omega2) * innovation);
}

/* State feedback for the poles (s + approach) (s^2 + 2 zeta omega s + omega^2). */
static double steer(const struct axis *axis, double omega) {
    const double approach = 0.5, zeta = 0.5;
    return -approach * axis->error - 2 * zeta * approach / omega * axis->rate +
           (approach + 2 * zeta * omega) * axis->sway;
}

static void fly_tick(struct view *views, double now_s, double feet_at_no_rope_m) {
    static struct axis axes[HOIST];
    static double steady_s;
    static int landing, landed;
    struct readings now = read_crane(feet_at_no_rope_m);
    double innovation[HOIST] = {0}, speeds[AXES] = {0}, unrest_m = 0;
    int sees = compare(views, axes, now_s, innovation);

    for (int i = X; i < HOIST; i++) {
        double omega = sqrt(9.81 / now.rope_m) * (i == SKEW ? SKEW_FREQUENCY_RATIO : 1);
        observe(&axes[i], omega, now.speed[i], innovation[i]);
        unrest_m += hypot(axes[i].error, axes[i].sway) * (i == SKEW ? CORNER_M[0][Y] : 1);
        /* Near the roof the castings guide the twistlocks. */
        if (now.height_m > 0.08 && !landed) speeds[i] = steer(&axes[i], omega);
    }
    steady_s = sees && unrest_m < 0.015 ? steady_s + TICK_S : 0;
    if (!landing && steady_s > 1 && now.height_m < 0.6) {
        landing = 1;
        printf("%.2f s: landing\n", now_s);
    }
    if (!landed && (now.spreader & ALL_LANDED) == ALL_LANDED) {
        landed = 1;
        printf("%.2f s: locking\n", now_s);
    }
    double goal_m = landed ? 0.3 : landing ? -0.1 : 0.5;
    int may_hoist = landed ? (now.spreader & ALL_LOCKED) == ALL_LOCKED : sees || landing;
    speeds[HOIST] = may_hoist ? clamp(0.7 * (now.height_m - goal_m), 0.4) : 0;

    for (int axis = X; axis < AXES; axis++) {
        int16_t reference = lround(clamp(speeds[axis] / SPEED_SCALE[axis], 19000));
        uint16_t words[] = {control_word(axis, now.status[axis]), (uint16_t)reference};
        write_unit(axis + 1, CONTROL, 2, words);
    }
    if (landed) write_unit(PLC_UNIT, OUTPUTS, 1, (uint16_t[]){1});
}

int main(void) {
    double feet_at_no_rope_m =
        from_rig_file("trolley_height_m:") - from_rig_file("sheave_height_m:");
    struct view views[2] = {{.captured_s = -INFINITY}, {.captured_s = -INFINITY}};
    setvbuf(stdout, NULL, _IOLBF, 0);
    bus = modbus_new_tcp(told("CRANELAB_HOST"), atoi(told("CRANELAB_DRIVES_PORT")));
    modbus_set_response_timeout(bus, 600, 0); /* a loaded machine is no fault of the crane's */
    require(modbus_connect(bus) == 0, "the drives");

    FILE *link = join_lockstep();
    char line[4096];
    long tick;
    double now_s;
    while (fgets(line, sizeof line, link) && strcmp(line, "end\n")) {
        note_hole(views, line);
        if (sscanf(line, "tick %ld %lf", &tick, &now_s) != 2) continue;
        fly_tick(views, now_s, feet_at_no_rope_m);
        dprintf(fileno(link), "done %ld\n", tick);
    }
    return 0;
}
