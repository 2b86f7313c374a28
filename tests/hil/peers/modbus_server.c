/* A Modbus server on libmodbus, which prints each request's unit and PDU in hex.
 *
 *   modbus_server (tcp | SERIAL-DEVICE) [AREA:ADDRESS:VALUE ...]    AREA is h, i, c or d
 *
 * Holding register N starts as 1000 + N. Requests for three addresses misbehave.
 */
#include <errno.h>
#include <modbus/modbus.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { SIZE = 400, LATE = 350, SILENT = 360, HANG_UP = 370, LATE_US = 300000, RTU_UNIT = 1 };

static void preset(modbus_mapping_t *map, const char *setting) {
    char area;
    int at, value;
    if (sscanf(setting, "%c:%i:%i", &area, &at, &value) != 3 || at < 0 || at >= SIZE) return;
    if (area == 'h') map->tab_registers[at] = value;
    if (area == 'i') map->tab_input_registers[at] = value;
    if (area == 'c') map->tab_bits[at] = value;
    if (area == 'd') map->tab_input_bits[at] = value;
}

static void answer(modbus_t *link, modbus_mapping_t *map, int checksum_bytes) {
    uint8_t request[MODBUS_MAX_ADU_LENGTH];
    int header = modbus_get_header_length(link), length;
    while ((length = modbus_receive(link, request)) >= 0) {
        if (length == 0) continue; /* for another unit */
        printf("request ");
        for (int i = header - 1; i < length - checksum_bytes; i++) printf("%02x", request[i]);
        printf("\n");
        int at = request[header + 1] << 8 | request[header + 2];
        if (at == HANG_UP) return;
        if (at == LATE) usleep(LATE_US);
        if (at != SILENT) modbus_reply(link, request, length, map);
    }
}

int main(int count, char **arguments) {
    if (count < 2) return 2;
    setvbuf(stdout, NULL, _IOLBF, 0);
    signal(SIGPIPE, SIG_IGN);
    modbus_mapping_t *map = modbus_mapping_new(SIZE, SIZE, SIZE, SIZE);
    for (int at = 0; at < SIZE; at++) map->tab_registers[at] = 1000 + at;
    for (int i = 2; i < count; i++) preset(map, arguments[i]);

    if (strcmp(arguments[1], "tcp") != 0) {
        modbus_t *line = modbus_new_rtu(arguments[1], 19200, 'N', 8, 1);
        if (modbus_set_slave(line, RTU_UNIT) < 0 || modbus_connect(line) < 0) return 1;
        printf("ready\n");
        do answer(line, map, 2);
        while (errno != ECONNRESET && errno != EIO);
        return 0;
    }
    modbus_t *link = modbus_new_tcp("127.0.0.1", 0);
    int listener = modbus_tcp_listen(link, 8);
    struct sockaddr_in bound;
    socklen_t size = sizeof bound;
    if (listener < 0 || getsockname(listener, (struct sockaddr *)&bound, &size) < 0) return 1;
    printf("ready %d\n", ntohs(bound.sin_port));
    while (modbus_tcp_accept(link, &listener) >= 0) {
        answer(link, map, 0);
        modbus_close(link);
    }
    return 1;
}
