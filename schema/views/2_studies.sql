-- How the algorithms compare over a whole study.

create or replace view average_rank as
with whole as (select * from _study_cells()),

means as (
    select
        study,
        metric,
        algorithm,
        avg(stretched_rank) as average_rank,
        count(stretched_rank) as datasets
    from _stretched_ranks('whole')
    group by study, metric, algorithm
)

select
    study,
    metric,
    algorithm,
    average_rank,
    rank() over (partition by study, metric order by _rounded(average_rank) asc nulls last) as rank,
    datasets
from means;

create or replace view srr_pair as
with rates as not materialized (select * from _rate_cells())

select
    study,
    metric,
    algorithm,
    rival,
    ratio as srr,
    datasets
from _srr_pairs('rates');

create or replace view srr as
select
    study,
    metric,
    algorithm,
    avg(srr_pair.srr) as srr,
    rank()
        over (partition by study, metric order by _rounded(avg(srr_pair.srr)) desc nulls last)
        as rank
from srr_pair
group by study, metric, algorithm;

create or replace view arr_pair as
with rates as not materialized (select * from _rate_cells())

select
    study,
    metric,
    algorithm,
    rival,
    ratio as arr,
    datasets
from _arr_pairs('rates', 10);

create or replace view arr as
select
    study,
    metric,
    algorithm,
    avg(arr_pair.arr) as arr,
    rank() over (partition by study, metric order by _rounded(avg(arr_pair.arr)) desc) as rank
from arr_pair
group by study, metric, algorithm;

create or replace view leaderboard as
with summary as (select * from result_summary)

select
    study,
    metric,
    algorithm,
    average_rank.rank,
    average_rank.average_rank,
    totals.mean_score,
    totals.mean_regret,
    totals.mean_seconds,
    totals.wins,
    totals.failures,
    totals.datasets
from _records('summary') as totals
left join average_rank using (study, metric, algorithm)
order by study asc, metric asc, average_rank.rank asc, totals.datasets desc, algorithm asc;

create or replace view head_to_head as
with costs as not materialized (
    select
        *,
        '' as query,
        _cost(loss, failed) as x,
        loss as y
    from result_summary
    where score is not null
),

duels as (
    select
        *,
        -- 1 for a win and -1 for a loss. Two failures differ by NaN, whose sign is 0.
        list_transform(xs, lambda cost, i: coalesce(sign(rival_xs[i] - cost), 0)::double)
            as outcomes,
        list_dot_product(outcomes, outcomes)::bigint as decided,
        list_dot_product(outcomes, present)::bigint as margin
    from _pairs('costs', null)
    where datasets > 0
)

select
    study,
    metric,
    algorithm,
    rival,
    (decided + margin) // 2 as wins,
    datasets - decided as ties,
    (decided - margin) // 2 as losses,
    (list_dot_product(present, rival_ys) - list_dot_product(ys, rival_present)) / datasets
        as mean_advantage,
    datasets
from duels;

create or replace view pareto as
with timed as (
    select
        study,
        metric,
        algorithm,
        avg(score) as mean_score,
        _rounded(avg(regret)) as mean_regret,
        _rounded(avg(seconds)) as mean_seconds
    from dataset_rank
    where score is not null and seconds is not null
    group by study, metric, algorithm
)

select
    own.study,
    own.metric,
    own.algorithm,
    own.mean_score,
    own.mean_regret,
    own.mean_seconds,
    not exists (
        select 1
        from timed as other
        where
            other.study = own.study and other.metric = own.metric
            and other.mean_regret <= own.mean_regret and other.mean_seconds <= own.mean_seconds
            and (other.mean_regret < own.mean_regret or other.mean_seconds < own.mean_seconds)
    ) as on_front
from timed as own;
