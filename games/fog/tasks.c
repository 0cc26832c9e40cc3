/* Everything that a button does to a prop or to another figure: when it may, how long it takes,
 * and what comes of it. A survivor stops by moving; the killer sees each deed through. */
#include "rules.h"

#define SHARED_REPAIR_LOSS 0.15F
#define TOOLBOX_GAIN 0.5F
#define HERBAL_RATE 0.5F
#define RUST_RATE 0.7F
#define CHECKS_PER_S 0.09F
#define CHECK_BONUS 1.0F
#define CHECK_PENALTY 8.0F
#define KICK_LOSS 4.0F
#define LISTEN_COOLDOWN_S 30

typedef enum Button { USE, ACT, PRIMARY, SECONDARY, BUTTONS } Button;
/* What a task is done to, if not to a `Kind` of prop. */
enum { ONESELF = -1, A_SURVIVOR = -2 };

typedef struct Job {
    rt_room *room;
    Figure *figure, *other;
    Prop *prop;
} Job;

typedef struct Task {
    Deed deed;
    int32_t team;
    Button button;
    int32_t object;
    float seconds;
    Trait trait;
    int32_t points;
    bool (*may)(const Job *job);
    void (*finish)(const Job *job);
} Task;

/* ---- Survivors ---- */

static bool is_intact(const Job *job)
{
    return job->prop->status >= 0;
}

static bool may_repair(const Job *job)
{
    return job->prop->progress < DONE && !State_of(job->room)->powered;
}

static void repaired(const Job *job)
{
    make_noise(job->room, Noise_repaired, place_of(job->prop));
    if (--State_of(job->room)->generators_left == 0)
        power_gates(job->room);
}

static bool may_open_gate(const Job *job)
{
    return job->prop->status == 1 && job->prop->progress < DONE;
}

static void gate_opened(const Job *job)
{
    open_gate(job->room, job->prop);
}

static void cleansed(const Job *job)
{
    make_noise(job->room, job->prop->lit ? Noise_curse : Noise_splinter, place_of(job->prop));
    job->prop->status = -1;
    job->prop->lit = false;
    job->prop->modifiers.count = 0;
}

static void searched(const Job *job)
{
    job->prop->status = -1;
    give_item(job->figure, rt_random_int(job->room, 1, Item_COUNT - 1));
    make_noise(job->room, Noise_loot, place_of(job->prop));
}

static bool may_heal(const Job *job)
{
    const Figure *other = job->other;
    return other->health != Health_healthy && other->hold == Hold_free &&
           other->deed != Deed_heal && other->gait != Gait_running;
}

static bool may_mend(const Job *job)
{
    return job->figure->health == Health_injured &&
           (job->figure->item == Item_dressing || has_perk(job->figure, Perk_herbalist));
}

static void healed(const Job *job)
{
    Figure *patient = job->other ? job->other : job->figure;
    patient->health--;
    patient->healing = 0;
}

static bool is_occupied(const Job *job)
{
    return job->prop->occupant != 0;
}

static void rescued(const Job *job)
{
    rescue(job->room, job->figure, job->prop);
}

static bool may_sabotage(const Job *job)
{
    return job->figure->item == Item_toolbox && is_intact(job) && !is_occupied(job);
}

static void sabotaged(const Job *job)
{
    break_hook(job->prop);
    make_noise(job->room, Noise_splinter, place_of(job->prop));
}

static bool is_noticed(const Job *job)
{
    return perceives_prop(job->room, job->figure, job->prop);
}

static void disarmed(const Job *job)
{
    raise_alarm(job->room, Noise_snap, place_of(job->prop));
    rt_despawn(job->room, job->prop);
}

static bool always(const Job *job)
{
    (void)job;
    return true;
}

static void creak(const Job *job)
{
    if (has_modifier(job->prop, Perk_creak))
        raise_alarm(job->room, Noise_creak, place_of(job->prop));
    else
        make_noise(job->room, Noise_creak, place_of(job->prop));
}

/* Only trying the door tells whether a locker is taken. */
static void hidden(const Job *job)
{
    creak(job);
    if (is_occupied(job))
        return;
    job->prop->occupant = job->figure->id;
    hold_for(job->figure, Hold_hidden, 0);
    put_at(job->room, job->figure, place_of(job->prop));
}

static bool is_hiding_here(const Job *job)
{
    return job->prop->occupant == job->figure->id;
}

static void emerged(const Job *job)
{
    creak(job);
    job->prop->occupant = 0;
    job->figure->hold = Hold_free;
    put_at(job->room, job->figure,
           centre_of(beside(cell_of(job->prop->spot), job->prop->spot.r, 1)));
}

static bool is_upright(const Job *job)
{
    return job->prop->status == 0;
}

static void dropped(const Job *job)
{
    drop_pallet(job->room, job->figure, job->prop);
}

/* Of the hatch, open; of a pallet, fallen. */
static bool is_down(const Job *job)
{
    return job->prop->status == 1;
}

static bool may_unlock(const Job *job)
{
    return job->prop->status < 0 && job->figure->item == Item_key;
}

static void jumped(const Job *job)
{
    take_out(job->room, job->figure, Hold_escaped);
}

/* ---- The killer ---- */

static bool may_lift(const Job *job)
{
    return job->other->health == Health_dying && job->other->hold <= Hold_snared;
}

static void lifted(const Job *job)
{
    lift(job->figure, job->other);
}

static bool may_hang(const Job *job)
{
    return job->figure->carrying && is_intact(job) && !is_occupied(job);
}

static void hung(const Job *job)
{
    hang(job->room, job->figure, job->prop);
}

static bool may_kick(const Job *job)
{
    return may_repair(job) && job->prop->progress > 0 && job->prop->status == 0;
}

static void kicked(const Job *job)
{
    float loss = KICK_LOSS * trait(job->figure, BREAKING);
    job->prop->progress = rt_clamp(job->prop->progress - loss, 0, DONE);
    job->prop->status = -1;
    make_noise(job->room, Noise_kick, place_of(job->prop));
}

static void smashed(const Job *job)
{
    job->prop->status = -1;
    set_ground(State_of(job->room), cell_of(job->prop->spot), GRASS);
    make_noise(job->room, Noise_splinter, place_of(job->prop));
}

static void rummaged(const Job *job)
{
    Figure *found = Figure_get(job->room, job->prop->occupant);
    job->prop->occupant = 0;
    make_noise(job->room, found ? Noise_wound : Noise_creak, place_of(job->prop));
    if (found)
        lift(job->figure, found);
}

static void shut(const Job *job)
{
    job->prop->status = -1;
    make_noise(job->room, Noise_hatch, place_of(job->prop));
    power_gates(job->room);
    start_collapse(job->room);
}

static bool is_gamekeeper(const Job *job)
{
    return job->figure->character == Character_gamekeeper;
}

static bool is_ferryman(const Job *job)
{
    return job->figure->character == Character_ferryman;
}

static void placed(const Job *job)
{
    place_item(job->room, job->figure, cell_at(point_of(job->figure)));
}

static bool may_listen(const Job *job)
{
    return is_gamekeeper(job) && job->figure->cooldown_s == 0;
}

static void listened(const Job *job)
{
    job->figure->cooldown_s = LISTEN_COOLDOWN_S;
}

static bool is_veiled(const Job *job)
{
    return job->figure->stance == Stance_veiled;
}

static void veil_turned(const Job *job)
{
    job->figure->stance = is_veiled(job) ? Stance_upright : Stance_veiled;
    make_noise(job->room, Noise_bell, point_of(job->figure));
}

/* Where two could use a button, the earlier has it. */
static const Task tasks[] = {
    {Deed_emerge, SURVIVORS, USE, Kind_locker, 0, NO_TRAIT, 0, is_hiding_here, emerged},
    {Deed_jump, SURVIVORS, USE, Kind_hatch, 0, NO_TRAIT, 0, is_down, jumped},
    {Deed_rescue, SURVIVORS, USE, Kind_hook, 1, NO_TRAIT, 1000, is_occupied, rescued},
    {Deed_open_gate, SURVIVORS, USE, Kind_gate, 20, NO_TRAIT, 1000, may_open_gate, gate_opened},
    {Deed_heal, SURVIVORS, USE, A_SURVIVOR, 16, HEALING, 600, may_heal, healed},
    {Deed_repair, SURVIVORS, USE, Kind_generator, 90, REPAIRING, 0, may_repair, repaired},
    {Deed_disarm, SURVIVORS, USE, Kind_snare, 3, NO_TRAIT, 200, is_noticed, disarmed},
    {Deed_disarm, SURVIVORS, USE, Kind_lamp, 3, NO_TRAIT, 200, is_noticed, disarmed},
    {Deed_cleanse, SURVIVORS, USE, Kind_totem, 14, NO_TRAIT, 600, is_intact, cleansed},
    {Deed_search, SURVIVORS, USE, Kind_chest, 10, NO_TRAIT, 250, is_intact, searched},
    {Deed_hide, SURVIVORS, USE, Kind_locker, 0, NO_TRAIT, 0, always, hidden},
    {Deed_drop, SURVIVORS, ACT, Kind_pallet, 0, NO_TRAIT, 0, is_upright, dropped},
    {Deed_mend, SURVIVORS, PRIMARY, ONESELF, 16, HEALING, 300, may_mend, healed},
    {Deed_sabotage, SURVIVORS, SECONDARY, Kind_hook, 3, ITEM_STRENGTH, 300, may_sabotage,
     sabotaged},
    {Deed_unlock, SURVIVORS, SECONDARY, Kind_hatch, 2.5F, ITEM_STRENGTH, 0, may_unlock, jumped},

    {Deed_hang, KILLERS, USE, Kind_hook, 1, NO_TRAIT, 700, may_hang, hung},
    {Deed_lift, KILLERS, USE, A_SURVIVOR, 1.5F, NO_TRAIT, 0, may_lift, lifted},
    {Deed_shut, KILLERS, USE, Kind_hatch, 1, NO_TRAIT, 500, is_down, shut},
    {Deed_kick, KILLERS, USE, Kind_generator, 1.8F, BREAKING, 100, may_kick, kicked},
    {Deed_rummage, KILLERS, USE, Kind_locker, 1.2F, NO_TRAIT, 0, always, rummaged},
    {Deed_smash, KILLERS, ACT, Kind_pallet, 2.3F, BREAKING, 100, is_down, smashed},
    {Deed_set_snare, KILLERS, PRIMARY, ONESELF, 2, POWER_SPEED, 0, is_gamekeeper, placed},
    {Deed_listen, KILLERS, SECONDARY, ONESELF, 2, NO_TRAIT, 0, may_listen, listened},
    {Deed_unveil, KILLERS, PRIMARY, ONESELF, 1.5F, POWER_SPEED, 0, is_veiled, veil_turned},
    {Deed_veil, KILLERS, PRIMARY, ONESELF, 1, POWER_SPEED, 0, is_ferryman, veil_turned},
    {Deed_set_lamp, KILLERS, SECONDARY, ONESELF, 1.5F, POWER_SPEED, 0, is_ferryman, placed},
};

/* ---- Choosing a task ---- */

static bool is_fit_for(const Figure *figure, const Task *task)
{
    if (figure->team != task->team || figure->vault || figure->swing || figure->recovery)
        return false;
    if (figure->hold == Hold_hidden)
        return task->deed == Deed_emerge;
    if (figure->carrying)
        return task->deed == Deed_hang;
    return is_able(figure) || (figure->hold == Hold_free && task->deed == Deed_jump);
}

static bool is_possible(const Task *task, const Job *job)
{
    if (task->object == ONESELF)
        return task->may(job);
    if (task->object == A_SURVIVOR)
        return job->other && job->other != job->figure && !is_killer(job->other) &&
               between(job->figure, job->other) <= REACH_M && task->may(job);
    return job->prop &&
           task->object == (job->prop->kind == Kind_basement_hook ? Kind_hook : job->prop->kind) &&
           task->may(job);
}

enum { MOST_IN_REACH = 8 };

typedef struct Reach {
    Prop *props[MOST_IN_REACH];
    int32_t count;
} Reach;

static bool find_job(const Task *task, const Reach *reach, Job *job)
{
    if (task->object == ONESELF)
        return is_possible(task, job);
    if (task->object == A_SURVIVOR)
        RT_EACH(Figure, other, job->room) {
            job->other = other;
            if (is_possible(task, job))
                return true;
        }
    for (int32_t i = 0; i < reach->count && task->object >= 0; i++) {
        job->prop = reach->props[i];
        if (is_possible(task, job))
            return true;
    }
    return false;
}

static void begin(const Task *task, const Job *job)
{
    Figure *figure = job->figure;
    figure->deed = task->deed;
    figure->work = 0;
    figure->target = job->prop ? job->prop->id : 0;
    if (job->other)
        figure->partner = job->other->id;
    if (job->prop || job->other)
        figure->facing =
            bearing(point_of(figure), job->prop ? place_of(job->prop) : point_of(job->other));
}

/* Fills in the prompts, and begins the task of a button that is pressed. */
static void offer_tasks(rt_room *room, Figure *figure, const Input *input)
{
    Prompts *shown = &figure->prompts;
    Deed *prompts[BUTTONS] = {&shown->use, &shown->act, &shown->primary, &shown->secondary};
    bool is_new = !figure->pressing;
    bool pressed[BUTTONS] = {input->use, figure->tapped, input->primary, input->secondary};
    Reach reach = {0};
    RT_EACH(Prop, prop, room)
        if (away_from(figure, prop) <= REACH_M && reach.count < MOST_IN_REACH)
            reach.props[reach.count++] = prop;

    Cell landing;
    shown->act = find_landing(figure, &landing) ? Deed_vault : Deed_none;
    for (const Task *task = tasks; task < tasks + COUNT(tasks); task++) {
        Job job = {.room = room, .figure = figure};
        if (*prompts[task->button] || !is_fit_for(figure, task) || !find_job(task, &reach, &job))
            continue;
        *prompts[task->button] = task->deed;
        bool can_stay = is_killer(figure) || task->seconds == 0 || !input->moves;
        if (pressed[task->button] && (is_new || task->button == ACT) && can_stay && !figure->deed) {
            begin(task, &job);
            figure->pressing = task->button != ACT;
        }
    }
}

/* ---- Working at it ---- */

void stop_work(Figure *figure)
{
    figure->deed = Deed_none;
    figure->target = 0;
    figure->check = 0;
}

/* Generators, gates and wounds keep their progress. */
static float *meter_of(const Task *task, const Job *job)
{
    if (job->prop && (task->deed == Deed_repair || task->deed == Deed_open_gate))
        return &job->prop->progress;
    if (task->trait == HEALING)
        return job->other ? &job->other->healing : &job->figure->healing;
    return &job->figure->work;
}

static float rate_of(const Task *task, const Job *job)
{
    const Figure *figure = job->figure;
    float rate = task->trait ? trait(figure, task->trait) : 1;
    if (task->deed == Deed_repair) {
        float share = 1 + SHARED_REPAIR_LOSS;
        RT_EACH(Figure, worker, job->room)
            if (worker->deed == Deed_repair && worker->target == figure->target)
                share -= SHARED_REPAIR_LOSS;
        bool has_tools = figure->item == Item_toolbox && figure->status == Use_primary;
        rate *= share * (has_tools ? 1 + TOOLBOX_GAIN * trait(figure, ITEM_STRENGTH) : 1);
    }
    if (task->deed == Deed_mend)
        rate *= figure->item == Item_dressing ? trait(figure, ITEM_STRENGTH) : HERBAL_RATE;
    if (task->deed != Deed_rescue && !is_killer(figure) && job->prop &&
        has_modifier(job->prop, Perk_rust))
        rate *= RUST_RATE;
    return is_killer(figure) ? rate : rate * (float)Options_of(job->room)->tempo;
}

/* Now and then a repair asks for a tap at the right moment. Gives the progress won or lost. */
static float check_skill(const Job *job)
{
    Figure *figure = job->figure;
    if (figure->check == 0) {
        if (rt_random_chance(job->room, CHECKS_PER_S * rt_dt(job->room)))
            figure->check = CHECK_TICKS;
        return 0;
    }
    if (!figure->tapped && figure->check > 1)
        return 0;
    bool is_in_time = figure->check <= CHECK_OPENS && figure->check >= CHECK_CLOSES;
    figure->check = 0;
    if (!is_in_time)
        raise_alarm(job->room, Noise_misfire, place_of(job->prop));
    return is_in_time ? CHECK_BONUS : -CHECK_PENALTY;
}

static void work_at(const Task *task, const Job *job)
{
    Figure *figure = job->figure;
    float *meter = meter_of(task, job);
    float gain =
        task->seconds > 0 ? DONE * rate_of(task, job) * rt_dt(job->room) / task->seconds : DONE;
    if (task->deed == Deed_repair) {
        gain += check_skill(job);
        figure->score += rt_tick(job->room) % 2 == 0;
    }
    figure->progress = *meter = rt_clamp(*meter + gain, 0, DONE);
    if (*meter < DONE)
        return;
    figure->score += task->points;
    stop_work(figure);
    task->finish(job);
}

void update_work(rt_room *room, Figure *figure, const Input *input)
{
    figure->prompts = (Prompts){0};
    figure->pressing &= input->use || input->primary || input->secondary;
    if (!figure->deed)
        offer_tasks(room, figure, input);
    for (const Task *task = tasks; figure->deed && task < tasks + COUNT(tasks); task++) {
        if (task->deed != figure->deed)
            continue;
        Job job = {room, figure, NULL, Prop_get(room, figure->target)};
        job.other = task->object == A_SURVIVOR ? Figure_get(room, figure->partner) : NULL;
        bool walks_off = input->moves && !is_killer(figure) && task->seconds > 0;
        if (!walks_off && is_fit_for(figure, task) && is_possible(task, &job)) {
            work_at(task, &job);
            return;
        }
    }
    stop_work(figure);
}
