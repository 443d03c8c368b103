/* The switchboard: a file that the emulator shares with the script that drives it, which flips switches
 * while a program runs and reads what the program did. tests/system/support/emulator.py has the same
 * layout. */
#pragma once

#include <stdint.h>

enum { BOARD_UNITS = 2 };
enum part { PART_HUB, PART_CAMERA, PART_AUDIO, PART_MOTOR, PART_COUNT };
enum stream_kind { STREAM_DEPTH, STREAM_COLOUR, STREAM_COUNT };
enum model { MODEL_NONE = 0, MODEL_V2 = 2, MODEL_1414 = 1414, MODEL_1473 = 1473, MODEL_WINDOWS = 1517 };
enum calibration { CALIBRATION_GOOD, CALIBRATION_NO_CONSTANTS, CALIBRATION_NO_REGISTRATION };

struct unit {
    char serial[32];
    char film_path[256]; /* frames as they go over the wire, played in a loop */
    _Atomic int32_t model;
    _Atomic int32_t plugging;                       /* changes at each unplug, which ends every handle */
    _Atomic int32_t missing, forbidden, busy, mute; /* a bit for each part; a mute one answers no command */
    _Atomic int32_t webcam_driver;                  /* the kernel's gspca_kinect holds the camera */
    _Atomic int32_t calibration;
    _Atomic int32_t registration_start[2], registration_slope, start_lines; /* the camera's own fields */
    _Atomic int32_t acceleration[3];

    /* The audio device. Users report 5 s for a reset that fails, and then 6 to 10 s off the bus. */
    _Atomic int32_t firmware;                /* it has left its bootloader */
    _Atomic int32_t reset_ms, reset_away_ms; /* a reset blocks for so long, and then takes it off the bus */
    _Atomic int32_t reset_loses_firmware, rejects_firmware;
    _Atomic int32_t boot_away_ms;  /* it is off the bus for so long after an upload */
    _Atomic int32_t keep_alive_ms; /* streaming this long with no LED set re-enumerates the unit; or 0 */

    /* The streams. */
    _Atomic int32_t silent, lossy;                       /* a bit for each stream */
    _Atomic int32_t loss_every, loss_first, loss_length; /* of every so many frames, these packets are lost */
    _Atomic int32_t loss_ppm;                            /* besides, of all packets, at random */
    _Atomic int32_t first_ticks, colour_skew_ticks, colour_period_ticks;
    _Atomic int32_t strict_bus; /* as a real one, it does not wait for a late host */

    /* What programs did. */
    _Atomic int32_t stream_starts, unanswered_polls, ticks, tilt_commands, tilt_half_deg, led;
    _Atomic int32_t uploads, upload_hash, resets, opens_during_boot, audio_plugging;
    _Atomic int64_t audio_back_ns, boot_end_ns, led_deadline_ns; /* on the steady clock */
    _Atomic int64_t epoch_ns; /* when the first depth image began to be sent, on the steady clock */
};

struct board {
    _Atomic int64_t wall_step_s;
    struct unit units[BOARD_UNITS];
};

extern struct board *board;

/* A new descriptor on the board's file. Locks on it stand for claims on a device, between processes too. */
int board_open(void);
