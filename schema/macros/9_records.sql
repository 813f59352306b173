-- How algorithms fared against each other. Each macro takes the name of a table with rows of
-- result_summary: all of them in the views, and those of some algorithms in a report.

create or replace macro _dataset_ranks(summary_table) as table
    select
        *,
        rank() over by_cost as rank,
        loss - min(loss) over (by_cost rows between unbounded preceding and unbounded following)
            as regret,
        count(*) over (by_cost rows between unbounded preceding and unbounded following) as entrants
    from query_table(summary_table)
    window by_cost as (partition by study, metric, dataset order by _cost(loss, failed));

create or replace macro _records(summary_table) as table
    select
        study,
        metric,
        algorithm,
        avg(score) as mean_score,
        avg(regret) as mean_regret,
        avg(seconds) as mean_seconds,
        median(seconds) as median_seconds,
        count(*) filter (where rank = 1 and not failed and entrants > 1) as wins,
        count(*) filter (where failed) as failures,
        count(*) as datasets
    from _dataset_ranks(summary_table)
    group by study, metric, algorithm;
