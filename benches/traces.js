// For each format that lists jobs, a file of so many: one a minute, each running for ten.
const each = (count, row) => Array.from({ length: count }, (_, job) => row(job, 60 * job));
const table = (header, row) => (count) => `${[...header, ...each(count, row)].join("\n")}\n`;
const EPOCH = 1_735_689_600;
const date = (seconds) => new Date((EPOCH + seconds) * 1000).toISOString().slice(0, 19);
const parents = (job) => (job < 10 ? [] : [`t${job - 10}`]);
const micros = (seconds) => `${EPOCH + seconds}000000 7`;

export const TRACES = {
  swf: table(["; MaxProcs: 64"], (job, at) => `${job + 1} ${at} 5 600 4 -1 -1 4 900 -1 1 ${job % 50} 1 -1 -1 -1 -1 -1`),
  sacct: table(["JobID|User|Submit|Start|End|State|NCPUS|NodeList"], (job, at) => `${job + 1}|u${job % 50}|${date(at)}|${date(at + 5)}|${date(at + 605)}|COMPLETED|4|c${job % 20}`),
  "sacct-json": (count) => JSON.stringify({
    jobs: each(count, (job, at) => ({
      job_id: job + 1, user: `u${job % 50}`, state: { current: ["COMPLETED"] },
      time: { submission: EPOCH + at, start: EPOCH + at + 5, end: EPOCH + at + 605 },
      tres: { allocated: [{ type: "cpu", count: 4 }] },
    })),
  }),
  "csv-jobs": table(["job,user,submit,duration,cpus"], (job, at) => `j${job},u${job % 50},${at},600,4`),
  "batsim-jobs": table(["job_id,submission_time,requested_number_of_resources,requested_time,success,starting_time,execution_time,finish_time,allocated_resources"], (job, at) => `${job},${at},1,900,1,${at},600,${at + 600},${job % 20}`),
  "batsim-workload": (count) => JSON.stringify({ nb_res: 64, jobs: each(count, (id, subtime) => ({ id, subtime, res: 4, profile: "p" })), profiles: { p: { type: "delay", delay: 600 } } }),
  "openb-pods": table(["name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,qos,pod_phase,creation_time,deletion_time,scheduled_time"], (job, at) => `p${job},2000,4096,1,500,,LS,Running,${at},${at + 600},${at}`),
  "alibaba-2020-tasks": table([], (job, at) => `job${job},worker,1.0,Terminated,${at}.0,${at + 600}.0,600.0,29.5,50.0,T4`),
  "alibaba-2025": table(["instance_sn,role,app_name,cpu_request,gpu_request,memory_request,max_instance_per_node,creation_time,scheduled_time,deletion_time"], (job, at) => `i${job},HN,shop,12,1,100.0,8,${at},${at},${at + 600}`),
  "kubectl-pods": (count) => JSON.stringify({
    apiVersion: "v1",
    items: each(count, (job, at) => ({
      kind: "Pod", metadata: { name: `p${job}`, creationTimestamp: `${date(at)}Z` },
      spec: { containers: [{ resources: { requests: { cpu: "2" } } }] }, status: { phase: "Running" },
    })),
  }),
  "edge-tasks": table(["id,submit_s,duration_s,transmit_s,cpu,memory_mib,num_gpu,gpu_spec"], (job, at) => `t${job},${at},600,1,4,4096,1,T4`),
  "nextflow-trace": table(["task_id\tname\tstatus\tsubmit\tduration\trealtime\tcpus"], (job, at) => `${job}\tALIGN (${job})\tCOMPLETED\t${date(at)}\t10m 5s\t10m\t2`),
  "pool-tasks": table(["task_id,submit_s,category,runtime_s,cores,memory_mb,gpus,priority"], (job, at) => `${job + 1},${at},sim,600,1,,,0`),
  "pool-transactions": table([`${micros(0)} MANAGER START`, `${micros(0)} WORKER w1 h:1 CONNECTION`], (job, at) =>
    ["WAITING sim FIRST_RESOURCES {}", "RUNNING h:1 FIRST_RESOURCES {}", "WAITING_RETRIEVAL h:1", "DONE SUCCESS 0 {} {}"].map((event, step) => `${micros(at + 10 * step)} TASK ${job + 1} ${event}`).join("\n")),
  "task-costs": table(["task,parents,small,large"], (job) => `t${job},${parents(job)},600,300`),
  "wf-gpu-dag": (count) => `${count} ${count} 1\n${each(count, (job) => `t${job} 600 0 ${job < 10 ? 0 : `1 ${job - 10}`} 1 ${job}`).join("\n")}\n${each(count, (file) => `${file} 1 0`).join("\n")}\n1\n0\n1000000000\n1\n0\n`,
  wfformat: (count) => JSON.stringify({ schemaVersion: "1.4", workflow: { tasks: each(count, (job) => ({ name: `t${job}`, runtime: 600, parents: parents(job) })) } }),
  dax: (count) => `<adag xmlns="http://pegasus.isi.edu/schema/DAX">\n${each(count, (job) => `<job id="t${job}" name="step" runtime="600"/>${parents(job).map((parent) => `<child ref="t${job}"><parent ref="${parent}"/></child>`)}`).join("\n")}\n</adag>\n`,
};
