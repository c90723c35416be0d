openapi: 3.0.3
info:
  title: Muster introspection API
  version: '1.18'
  description: ironic-inspector's API, versions 1.0 to 1.18, and Muster's own routes. The header X-OpenStack-Ironic-Inspector-API-Version picks
    a version; only the status of a new rule depends on it. x-role is the least role that a route needs, of anyone, reader, viewer and admin. Bodies are JSON whatever their Content-Type,
    at most 1 MiB unless stated, and nest at most 64 deep.
servers: [{url: 'http://127.0.0.1:5050'}]
security: [{}, {basic: []}, {keystone: []}]
paths:
  /:
    get:
      summary: List the API versions
      x-role: anyone
      security: []
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [versions]
                properties:
                  versions:
                    type: array
                    items:
                      type: object
                      required: [id, status, links]
                      properties:
                        id: {type: string}
                        status: {type: string}
                        links: {type: array, items: {$ref: '#/components/schemas/Link'}}
        default: {$ref: '#/components/responses/Error'}
  /v1:
    get:
      summary: List the resources
      x-role: anyone
      security: []
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [resources]
                properties:
                  resources:
                    type: array
                    items:
                      type: object
                      required: [name, links]
                      properties: {name: {type: string}, links: {type: array, items: {$ref: '#/components/schemas/Link'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/continue:
    post:
      summary: Take a ramdisk's report
      description: The report is stored before the reply and processed after it. A repeat gets the same reply. A failed lookup is 400, and says
        nothing about nodes.
      x-role: anyone
      security: []
      parameters:
      - name: node_uuid
        in: query
        description: The node that the ramdisk was told it is. It must agree with the report.
        schema: {type: string}
      requestBody:
        required: true
        content: {application/json: {schema: {anyOf: [{$ref: '#/components/schemas/Report'}, {$ref: '#/components/schemas/TestProgressReport'}]}}}
      responses:
        '200':
          description: The report said can_test, and the run asks for tests. It was not kept; the ramdisk is to test and report again.
          content:
            application/json:
              schema:
                type: object
                required: [uuid, tests]
                properties:
                  uuid: {type: string}
                  tests:
                    type: object
                    required: [run, tests, seconds, progress_seconds]
                    properties:
                      run: {type: string}
                      tests: {type: array, items: {$ref: '#/components/schemas/Test'}}
                      seconds: {type: integer, description: For each test.}
                      progress_seconds: {type: integer, description: How often to post progress.}
        '202':
          description: Accepted
          content:
            application/json: {schema: {type: object, required: [uuid], properties: {uuid: {type: string}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/introspection:
    get:
      summary: List each node's latest run, newest first
      x-role: reader
      parameters:
      - name: limit
        in: query
        description: The size of a page; absent or 0 is 1000.
        schema: {type: integer, minimum: 0, maximum: 1000}
      - name: marker
        in: query
        description: The UUID of the last node seen.
        schema: {type: string}
      - name: state
        in: query
        description: States, separated by commas.
        schema: {type: string}
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [introspection]
                properties: {introspection: {type: array, items: {$ref: '#/components/schemas/Status'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/introspection/{node}:
    parameters: [{$ref: '#/components/parameters/node'}]
    post:
      summary: Start an inspection
      description: It joins a run that is starting, or in its first 30 s of waiting, and supersedes one that has waited longer.
      x-role: admin
      parameters:
      - name: manage_boot
        in: query
        description: 'False: the caller powers the machine on and off. The default is true.'
        schema: {type: boolean}
      responses:
        '202': {description: Accepted, content: {application/json: {schema: {type: object}}}}
        default: {$ref: '#/components/responses/Error'}
    get:
      summary: Show a node's latest run
      x-role: reader
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/Status'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/introspection/{node}/out-of-band:
    parameters: [{$ref: '#/components/parameters/node'}]
    post:
      summary: Start an inspection that only reads the node's Redfish BMC
      description: The node may be in service. It joins such a run that is still reading, and is 409 during any other.
      x-role: admin
      responses:
        '202': {description: Accepted, content: {application/json: {schema: {type: object}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/introspection/{node}/tests:
    parameters: [{$ref: '#/components/parameters/node'}]
    post:
      summary: Start an inspection with short tests
      x-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [tests]
              properties:
                tests: {type: array, minItems: 1, items: {$ref: '#/components/schemas/Test'}}
                seconds: {type: integer, minimum: 0, maximum: 28800, description: For each test; absent or 0 is 120.}
                manage_boot: {type: boolean, default: true}
      responses:
        '202': {description: Accepted, content: {application/json: {schema: {type: object}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/introspection/{node}/findings:
    parameters: [{$ref: '#/components/parameters/node'}]
    get:
      summary: What is wrong with a node, and what is not measured
      x-role: viewer
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [uuid, measured, findings, not_measured]
                properties:
                  uuid: {type: string}
                  measured: {type: boolean, description: False if no inspection has read anything of its health.}
                  findings: {type: array, items: {$ref: '#/components/schemas/Finding'}}
                  not_measured:
                    type: array
                    items:
                      type: object
                      required: [check, reason]
                      properties:
                        check: {type: string}
                        part: {type: string, description: Absent if the whole check is missing.}
                        reason: {type: string}
                  speeds:
                    type: array
                    items:
                      type: object
                      required: [check, part, like, value]
                      properties:
                        check: {type: string}
                        part: {type: string}
                        serial: {type: string}
                        like: {type: string, description: What the parts that it is compared with have in common.}
                        value: {type: number, description: 'Bytes a second; of the cpu test, rounds a second.'}
        default: {$ref: '#/components/responses/Error'}
  /v1/introspection/{node}/abort:
    parameters: [{$ref: '#/components/parameters/node'}]
    post:
      summary: Abort a run that is starting or waiting
      x-role: admin
      responses:
        '202':
          description: Accepted, whether or not it has an effect
          content:
            application/json:
              schema:
                type: object
                required: [aborted, state]
                properties:
                  aborted: {type: boolean, description: 'The run is being aborted, by this request or by an earlier one.'}
                  state: {$ref: '#/components/schemas/State'}
                  reason: {type: string, description: Why the abort had no effect.}
        default: {$ref: '#/components/responses/Error'}
  /v1/introspection/{node}/data:
    parameters: [{$ref: '#/components/parameters/node'}, {$ref: '#/components/parameters/source'}]
    get:
      summary: The last processed report, in ironic-inspector's form
      x-role: viewer
      responses:
        '200': {description: OK, content: {application/json: {schema: {type: object}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/introspection/{node}/data/unprocessed:
    parameters: [{$ref: '#/components/parameters/node'}, {$ref: '#/components/parameters/source'}]
    get:
      summary: The last report as it was received, without logs and with secrets masked
      x-role: viewer
      responses:
        '200': {description: OK, content: {application/json: {schema: {type: object}}}}
        default: {$ref: '#/components/responses/Error'}
    post:
      summary: Run the hooks and policies again, on the stored report or on the body
      x-role: admin
      requestBody:
        required: false
        content: {application/json: {schema: {$ref: '#/components/schemas/Report'}}}
      responses:
        '202': {description: Accepted, content: {application/json: {schema: {type: object}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/introspection/{node}/logs:
    parameters: [{$ref: '#/components/parameters/node'}]
    get:
      summary: The ramdisk's logs, as a tar.gz
      x-role: admin
      responses:
        '200': {description: OK, content: {application/gzip: {}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/introspection/{node}/timeline:
    parameters: [{$ref: '#/components/parameters/node'}]
    get:
      summary: Each step of a run
      x-role: reader
      parameters:
      - name: run
        in: query
        description: A run's ID or its first characters. The default is the latest.
        schema: {type: string}
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [uuid, name, run, kind, state, started_at, deadline, held_up_by, workflow_id, temporal_url, events]
                properties:
                  uuid: {type: string}
                  name: {type: string}
                  run: {type: string}
                  kind: {type: string, enum: [inspection, discovery, reapply, in-service, bmc, followed, followed-bmc]}
                  state: {$ref: '#/components/schemas/State'}
                  started_at: {type: string, format: date-time}
                  deadline: {type: string, format: date-time, nullable: true}
                  held_up_by: {type: string, description: Empty unless the service itself is why nothing happens.}
                  workflow_id: {type: string}
                  temporal_url: {type: string}
                  events:
                    type: array
                    items:
                      type: object
                      required: [at, level, step, message]
                      properties:
                        at: {type: string, format: date-time}
                        level: {type: string, enum: [info, retry, warning, error]}
                        step: {type: string}
                        message: {type: string}
        default: {$ref: '#/components/responses/Error'}
  /v1/introspection/{node}/history:
    parameters: [{$ref: '#/components/parameters/node'}]
    get:
      summary: A node's runs, newest first
      x-role: viewer
      parameters:
      - name: limit
        in: query
        description: The size of a page; absent or 0 is 1000.
        schema: {type: integer, minimum: 0, maximum: 1000}
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [uuid, runs]
                properties:
                  uuid: {type: string}
                  runs:
                    type: array
                    items:
                      type: object
                      required: [run, kind, state, error, started_at, finished_at, has_inventory, accepted]
                      properties:
                        run: {type: string}
                        kind: {type: string, enum: [inspection, discovery, reapply, in-service, bmc, followed, followed-bmc]}
                        state: {$ref: '#/components/schemas/State'}
                        error: {type: string, nullable: true}
                        started_at: {type: string, format: date-time}
                        finished_at: {type: string, format: date-time, nullable: true}
                        source: {$ref: '#/components/schemas/Source'}
                        has_inventory: {type: boolean}
                        accepted: {type: boolean}
                        changes: {type: array, items: {$ref: '#/components/schemas/Change'}, nullable: true}
        default: {$ref: '#/components/responses/Error'}
  /v1/introspection/{node}/diff:
    parameters: [{$ref: '#/components/parameters/node'}, {$ref: '#/components/parameters/source'}]
    get:
      summary: What changed between two inventories
      x-role: viewer
      parameters:
      - name: from
        in: query
        description: The earlier run. The default is the last accepted one before the later.
        schema: {type: string}
      - name: to
        in: query
        description: The later run, of the same source. The default is the latest with an inventory.
        schema: {type: string}
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [from, to, changes]
                properties:
                  source: {$ref: '#/components/schemas/Source'}
                  from: {allOf: [{$ref: '#/components/schemas/DiffEnd'}], nullable: true}
                  to: {$ref: '#/components/schemas/DiffEnd'}
                  changes: {type: array, items: {$ref: '#/components/schemas/Change'}}
        default: {$ref: '#/components/responses/Error'}
  /v1/introspection/{node}/explain:
    parameters: [{$ref: '#/components/parameters/node'}, {$ref: '#/components/parameters/source'}]
    get:
      summary: Which policy or rule produced each effect
      x-role: admin
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [uuid, run, started_at, applied]
                properties:
                  uuid: {type: string}
                  run: {type: string}
                  started_at: {type: string, format: date-time}
                  source: {$ref: '#/components/schemas/Source'}
                  applied: {type: boolean}
                  error: {type: string}
                  revision: {type: string}
                  effects: {type: array, items: {$ref: '#/components/schemas/Effect'}}
                  undone: {type: array, items: {$ref: '#/components/schemas/Effect'}}
                  printed: {$ref: '#/components/schemas/Printed'}
                  prints_dropped: {type: integer}
        default: {$ref: '#/components/responses/Error'}
  /v1/introspection/{node}/policy-input:
    parameters: [{$ref: '#/components/parameters/node'}, {$ref: '#/components/parameters/source'}]
    get:
      summary: The input that policies would get for the node's last processed report, without secrets
      x-role: admin
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [node, ports, source, inventory, plugin_data, previous, changes, health, findings, secrets]
        default: {$ref: '#/components/responses/Error'}
  /v1/audit:
    get:
      summary: A page of the audit trail, newest first
      x-role: admin
      parameters:
      - {name: node, in: query, description: 'A UUID, or a name that a node has or had. The entries then list no other nodes.', schema: {type: string}}
      - {name: user, in: query, description: 'A user''s name or Keystone ID, anonymous, or schedule:NAME.', schema: {type: string}}
      - {name: since, in: query, description: From this time on., schema: {type: string, format: date-time}}
      - {name: until, in: query, description: Before this time., schema: {type: string, format: date-time}}
      - {name: limit, in: query, description: 'Absent or 0 is 1000. A page also ends once it lists 10,000 nodes.', schema: {type: integer, minimum: 0, maximum: 1000}}
      - {name: marker, in: query, description: The value of next in the page before., schema: {type: string}}
      - {name: max_nodes, in: query, description: How many nodes of each entry to list. Absent or 0 is all., schema: {type: integer, minimum: 0}}
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [entries]
                properties:
                  entries: {type: array, items: {$ref: '#/components/schemas/AuditEntry'}}
                  next: {type: string, description: Absent on the last page.}
        default: {$ref: '#/components/responses/Error'}
  /v1/refused:
    get:
      summary: The reports that no run took, newest first
      x-role: reader
      parameters:
      - name: limit
        in: query
        description: The size of a page; absent or 0 is 1000.
        schema: {type: integer, minimum: 0, maximum: 1000}
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [refused]
                properties:
                  refused:
                    type: array
                    items:
                      type: object
                      required: [at, reason, from, macs, bmc_addresses, serial, nodes]
                      properties:
                        at: {type: string, format: date-time}
                        reason: {type: string}
                        from: {type: string}
                        macs: {type: array, items: {type: string}}
                        bmc_addresses: {type: array, items: {type: string}}
                        serial: {type: string}
                        nodes:
                          type: array
                          items: {type: string}
                          description: The UUIDs of the nodes that it came close to.
        default: {$ref: '#/components/responses/Error'}
  /v1/rules:
    get:
      summary: List the JSON rules, oldest first
      x-role: admin
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [rules]
                properties: {rules: {type: array, items: {$ref: '#/components/schemas/RuleSummary'}}}
        default: {$ref: '#/components/responses/Error'}
    post:
      summary: Create a rule
      description: The status is 200 below version 1.6.
      x-role: admin
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/NewRule'}}}
      responses:
        '201':
          description: Created
          content: {application/json: {schema: {$ref: '#/components/schemas/Rule'}}}
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/Rule'}}}
        default: {$ref: '#/components/responses/Error'}
    delete:
      summary: Delete all rules
      x-role: admin
      responses: {'204': {description: Done}, default: {$ref: '#/components/responses/Error'}}
  /v1/rules/{rule}:
    parameters: [{$ref: '#/components/parameters/rule'}]
    get:
      summary: Show a rule
      x-role: admin
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/Rule'}}}
        default: {$ref: '#/components/responses/Error'}
    put:
      summary: Replace a rule
      x-role: admin
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/NewRule'}}}
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/Rule'}}}
        default: {$ref: '#/components/responses/Error'}
    delete:
      summary: Delete a rule
      x-role: admin
      responses: {'204': {description: Done}, default: {$ref: '#/components/responses/Error'}}
  /v1/rules/{rule}/rego:
    parameters: [{$ref: '#/components/parameters/rule'}]
    get:
      summary: The Rego that a rule compiles to
      x-role: admin
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [uuid, rego]
                properties: {uuid: {type: string}, rego: {type: string}}
        default: {$ref: '#/components/responses/Error'}
  /v1/policies:
    get:
      summary: The policy revision in force, and any that was refused
      x-role: reader
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [source, revision, policies, rules]
                properties:
                  source: {type: string}
                  revision: {type: string}
                  accepted_at: {type: string, format: date-time}
                  checked_at: {type: string, format: date-time}
                  policies: {type: array, items: {type: string}, nullable: true}
                  notices: {type: array, items: {type: string}}
                  rules: {type: integer}
                  refused_revision: {type: string}
                  error: {type: string}
        default: {$ref: '#/components/responses/Error'}
  /v1/policies/plan:
    parameters: [{$ref: '#/components/parameters/source'}, {$ref: '#/components/parameters/progress'}]
    post:
      summary: Try candidate policies on every stored inventory, changing nothing
      x-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [files]
              allOf: [{$ref: '#/components/schemas/Selection'}]
              properties:
                files:
                  type: object
                  description: The text of each file, by path; up to 16 MiB in all.
                  additionalProperties: {type: string}
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                description: Written as it is worked out. If error is set, the list is incomplete.
                required: [nodes]
                properties:
                  nodes:
                    type: array
                    items:
                      type: object
                      required: [uuid, name]
                      properties:
                        uuid: {type: string}
                        name: {type: string}
                        set: {type: array, items: {$ref: '#/components/schemas/Effect'}}
                        undone: {type: array, items: {$ref: '#/components/schemas/Effect'}}
                        failed: {type: array, items: {$ref: '#/components/schemas/Effect'}}
                        warned: {type: array, items: {$ref: '#/components/schemas/Effect'}}
                        printed: {$ref: '#/components/schemas/Printed'}
                        prints_dropped: {type: integer}
                        error: {type: string}
                  totals:
                    type: object
                    required: [changed, failed, unchanged, errors, uninspected, effects]
                    properties:
                      changed: {type: integer}
                      failed: {type: integer}
                      unchanged: {type: integer}
                      errors: {type: integer}
                      uninspected: {type: integer}
                      unknown_paths:
                        type: array
                        description: Paths of the input that a rule reads and none of the nodes has.
                        items:
                          type: object
                          required: [file, line, path]
                          properties:
                            file: {type: string}
                            line: {type: integer}
                            path: {type: string}
                            nearest: {type: string}
                      effects:
                        type: array
                        items:
                          type: object
                          required: [action, kind, nodes]
                          properties:
                            action: {type: string}
                            kind: {type: string}
                            key: {type: string}
                            nodes: {type: integer}
                        nullable: true
                  error: {type: string}
        default: {$ref: '#/components/responses/Error'}
  /v1/fleet/nodes:
    get:
      summary: List the nodes with their latest inspection
      x-role: reader
      parameters:
      - name: where
        in: query
        description: A test of a selection; repeatable. The nodes are then in the order of their names. Release 1acff81 ignores it, so a program that acts on the answer should use /v1/fleet/select.
        schema: {type: array, items: {type: string, example: rack=R1}}
      - name: limit
        in: query
        description: The size of a page; absent or 0 is 1000.
        schema: {type: integer, minimum: 0, maximum: 1000}
      - name: marker
        in: query
        description: The UUID of the last node seen.
        schema: {type: string}
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [nodes]
                properties: {nodes: {type: array, items: {$ref: '#/components/schemas/NodeSummary'}}}
        default: {$ref: '#/components/responses/Error'}
    post:
      summary: Enrol a node with its ports (built-in registry)
      x-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [driver]
              properties:
                name: {type: string}
                driver: {type: string}
                driver_info: {type: object}
                macs: {type: array, items: {type: string}}
                boot: {$ref: '#/components/schemas/BootEdit'}
      responses:
        '201':
          description: Created
          content: {application/json: {schema: {$ref: '#/components/schemas/NodeSummary'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/fleet/nodes/{node}:
    parameters: [{$ref: '#/components/parameters/node'}]
    get:
      summary: Show a node with its latest inspection
      x-role: reader
      responses:
        '200':
          description: OK
          content: {application/json: {schema: {$ref: '#/components/schemas/NodeSummary'}}}
        default: {$ref: '#/components/responses/Error'}
    delete:
      summary: Abort a node's run, then delete the node and its data (built-in registry)
      x-role: admin
      responses: {'204': {description: Done}, default: {$ref: '#/components/responses/Error'}}
    patch:
      summary: Change a node's name, extra, traits or BMC settings
      x-role: admin
      requestBody: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/NodeEdit'}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/NodeSummary'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/fleet/nodes/{node}/maintenance:
    parameters: [{$ref: '#/components/parameters/node'}]
    put:
      summary: Put a node in maintenance, or take it out
      x-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [maintenance]
              properties:
                maintenance: {type: boolean}
                reason: {type: string, maxLength: 4096, description: Kept only while the node is in maintenance.}
      responses: {'204': {description: Done}, default: {$ref: '#/components/responses/Error'}}
  /v1/fleet/nodes/{node}/power:
    parameters: [{$ref: '#/components/parameters/node'}]
    put:
      summary: Start a change of power
      x-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [target]
              properties:
                target: {type: string, enum: [power on, power off, rebooting, soft power off, soft rebooting]}
                by_selection: {$ref: '#/components/schemas/BySelection'}
      responses: {'202': {description: Accepted}, default: {$ref: '#/components/responses/Error'}}
  /v1/fleet/nodes/{node}/locator:
    parameters: [{$ref: '#/components/parameters/node'}]
    put:
      summary: Switch the machine's locator light
      x-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [state], properties: {state: {type: string, enum: ['on', 'off']}}}
      responses: {'204': {description: Done}, default: {$ref: '#/components/responses/Error'}}
  /v1/fleet/nodes/{node}/provision:
    parameters: [{$ref: '#/components/parameters/node'}]
    put:
      summary: Start a provision verb
      x-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [target]
              properties:
                target: {type: string, enum: [manage, provide, adopt, deleted]}
                by_selection: {$ref: '#/components/schemas/BySelection'}
      responses: {'202': {description: Accepted}, default: {$ref: '#/components/responses/Error'}}
  /v1/fleet/nodes/{node}/states:
    parameters: [{$ref: '#/components/parameters/node'}]
    get:
      summary: How far a change of power or a provision verb is
      x-role: reader
      responses:
        '200':
          description: A target is empty when none is under way
          content:
            application/json:
              schema:
                type: object
                required: [power_state, target_power_state, provision_state, target_provision_state, last_error]
                properties:
                  power_state: {type: string}
                  target_power_state: {type: string}
                  provision_state: {type: string}
                  target_provision_state: {type: string}
                  last_error: {type: string}
        default: {$ref: '#/components/responses/Error'}
  /v1/fleet/export:
    post:
      summary: The selected nodes as a JSON node file has them, without secrets
      x-role: admin
      requestBody: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/Selection'}}}}
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [nodes, withheld]
                properties:
                  nodes: {type: array, items: {type: object}}
                  withheld: {type: array, items: {type: string}, description: The names of the values that were left out as secrets.}
        default: {$ref: '#/components/responses/Error'}
  /v1/fleet/tables/{table}:
    parameters:
    - name: table
      in: path
      required: true
      schema:
        type: string
        enum: [servers, parts, cables, netbox-manufacturers, netbox-device-types, netbox-devices, netbox-interfaces, netbox-mac-addresses,
          netbox-inventory-items, netbox-module-types, netbox-module-bays, netbox-modules, netbox-cables]
    post:
      summary: One table of the selected nodes' servers, parts or cables
      x-role: viewer
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              allOf: [{$ref: '#/components/schemas/Selection'}]
              properties:
                netbox:
                  type: object
                  description: What NetBox needs and no report tells. A node's extra wins over site, role, status and height.
                  properties:
                    site: {type: string}
                    role: {type: string}
                    status: {type: string}
                    height: {type: string}
                    interface_type: {type: string}
                    short_switch_names: {type: boolean}
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                description: Written as it is worked out. If error is set, the list is incomplete.
                required: [nodes]
                properties:
                  nodes:
                    type: array
                    items:
                      type: object
                      required: [uuid, name, rows]
                      properties:
                        uuid: {type: string}
                        name: {type: string}
                        rows: {type: array, items: {type: object}, description: A row lacks the keys whose values are not known.}
                  totals:
                    type: object
                    required: [nodes, rows, warnings]
                    properties:
                      nodes: {type: integer}
                      rows: {type: integer}
                      warnings:
                        type: array
                        items:
                          type: object
                          required: [reason, count, examples]
                          properties:
                            reason: {type: string}
                            count: {type: integer}
                            examples: {type: array, items: {type: string}}
                  error: {type: string}
        default: {$ref: '#/components/responses/Error'}
  /v1/fleet/nodes/{node}/check:
    parameters: [{$ref: '#/components/parameters/node'}]
    post:
      summary: Log in to the node's BMC, change nothing, and say what is wrong
      x-role: admin
      responses:
        '200':
          description: The check was made, whatever it found
          content:
            application/json:
              schema:
                type: object
                required: [uuid, name, ok, power_state, model, problems]
                properties:
                  uuid: {type: string}
                  name: {type: string}
                  ok: {type: boolean, description: There is no problem.}
                  power_state: {type: string}
                  model: {type: string}
                  problems:
                    type: array
                    items:
                      type: object
                      required: [cause, message]
                      properties:
                        cause:
                          type: string
                          enum: [settings, no_route, certificate, password, privilege, licence, several_systems, no_boot_override, no_virtual_media, secure_boot, other]
                        message: {type: string}
        default: {$ref: '#/components/responses/Error'}
  /v1/fleet/nodes/{node}/network:
    parameters: [{$ref: '#/components/parameters/node'}]
    get:
      summary: Show a node's network, its Neutron ports and the recent changes (built-in registry)
      x-role: reader
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [uuid, name, network_interface, network, leaving, waiting_for, ports, changes]
                properties:
                  uuid: {type: string}
                  name: {type: string}
                  network_interface: {type: string}
                  network: {type: string, enum: ['', inspection, provisioning, cleaning, tenant], description: The network that it is on or is joining.}
                  leaving: {type: array, items: {type: string}, description: Networks whose ports have yet to be removed.}
                  waiting_for: {type: array, items: {type: string}}
                  ports:
                    type: array
                    items:
                      type: object
                      required: [mac, vif, network_status]
                      properties: {mac: {type: string}, vif: {type: string}, network_status: {type: string}}
                  changes: {type: array, items: {$ref: '#/components/schemas/NetworkChange'}, description: 'The last 20, newest first.'}
        default: {$ref: '#/components/responses/Error'}
    post:
      summary: Put a node on a network, or take it off (built-in registry)
      x-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [action]
              properties:
                action: {$ref: '#/components/schemas/NetworkAction'}
                vifs:
                  type: array
                  description: For configure_tenant_networks, the Neutron ports to bind.
                  items:
                    type: object
                    required: [id]
                    properties:
                      id: {type: string}
                      mac: {type: string, description: The node's port to bind it to. By default the first that is free.}
      responses:
        '202':
          description: Accepted
          content: {application/json: {schema: {$ref: '#/components/schemas/NetworkChange'}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/fleet/missing:
    get:
      summary: List the inspected nodes that Ironic no longer shows (with ironic.url; 409 until an upgrade is finalized)
      x-role: reader
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [nodes, alarm]
                properties:
                  alarm: {type: boolean, description: 'Most nodes have gone missing, so none is forgotten unasked.'}
                  nodes:
                    type: array
                    items:
                      type: object
                      required: [uuid, name, since, forget_at]
                      properties:
                        uuid: {type: string}
                        name: {type: string}
                        since: {type: string, format: date-time}
                        forget_at: {type: string, format: date-time, nullable: true, description: Null if only an operator will remove its data.}
        default: {$ref: '#/components/responses/Error'}
  /v1/fleet/missing/{node}:
    parameters: [{$ref: '#/components/parameters/node'}]
    delete:
      summary: Remove the runs and reports of a missing node (with ironic.url; 409 until an upgrade is finalized)
      x-role: admin
      responses:
        '204': {description: Removed}
        default: {$ref: '#/components/responses/Error'}
  /v1/fleet/import:
    post:
      summary: Enrol the nodes of a file; a bad row refuses all (built-in registry)
      x-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, content]
              properties:
                name: {type: string, description: 'The file''s name, whose extension tells the format.'}
                content: {type: string, format: byte}
                update: {type: boolean}
                dry_run: {type: boolean, description: 'Change nothing, and give each node `changes`: a list of field, from and to.'}
                columns: {type: object, additionalProperties: {type: string}, description: 'By heading, the column to read it as, or - to ignore it.'}
                defaults: {type: object, additionalProperties: {type: string}, description: 'By column, the value of the rows that have none.'}
                sheet: {type: string, description: 'The workbook''s sheet, if several list nodes.'}
                password: {type: string, format: password, description: The password of every BMC in the file.}
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [nodes]
                properties: {nodes: {type: array, items: {type: object}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/import/ironic-inspector:
    post:
      summary: Keep what ironic-inspector holds of one node, as an ended run
      x-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [status]
              properties:
                status:
                  type: object
                  required: [uuid, state, started_at, finished_at]
                  properties:
                    uuid: {type: string}
                    state: {type: string, enum: [finished, error]}
                    error: {type: string, nullable: true}
                    started_at: {type: string}
                    finished_at: {type: string}
                data: {type: object, description: What its /data gave.}
                unprocessed: {type: object, description: What its /data/unprocessed gave.}
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [uuid, result]
                properties:
                  uuid: {type: string}
                  result: {type: string, enum: [copied, unchanged, skipped]}
                  reason: {type: string}
        default: {$ref: '#/components/responses/Error'}
  /v1/fleet/outliers:
    parameters: [{$ref: '#/components/parameters/source'}]
    get:
      summary: The servers that differ from most of their model
      x-role: viewer
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [outliers, nodes, compared]
                properties:
                  outliers:
                    type: array
                    items:
                      type: object
                      required: [node, uuid, model, differences]
                      properties:
                        node: {type: string}
                        uuid: {type: string}
                        model: {type: string}
                        differences:
                          type: array
                          items:
                            type: object
                            required: [aspect, value, majority, agreeing, of, summary]
                            properties:
                              aspect: {type: string}
                              value: {type: string}
                              majority: {type: string}
                              agreeing: {type: integer}
                              of: {type: integer}
                              summary: {type: string}
                  nodes: {type: integer}
                  compared: {type: integer}
        default: {$ref: '#/components/responses/Error'}
  /v1/fleet/select:
    post:
      summary: The selected nodes, in the order of their names
      x-role: reader
      requestBody: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/Selection'}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {type: object, required: [nodes], properties: {nodes: {type: array, items: {$ref: '#/components/schemas/NodeSummary'}}}}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/fleet/search:
    get:
      summary: Find nodes by a name, a MAC, a BMC address, a switch port or a serial
      x-role: viewer
      parameters: [{name: text, in: query, required: true, schema: {type: string, maxLength: 255}}]
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Found'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/batches:
    post:
      summary: Start a batch
      x-role: admin
      requestBody: {required: true, content: {application/json: {schema: {allOf: [{$ref: '#/components/schemas/BatchRequest'}, {$ref: '#/components/schemas/Guard'}]}}}}
      responses:
        '200': {description: What a dry run would start, content: {application/json: {schema: {$ref: '#/components/schemas/StartedBatch'}}}}
        '201': {description: Started, content: {application/json: {schema: {$ref: '#/components/schemas/StartedBatch'}}}}
        default: {$ref: '#/components/responses/Error'}
    get:
      summary: The newest batches
      x-role: reader
      parameters: [{name: limit, in: query, description: Absent or 0 is 1000., schema: {type: integer, minimum: 0, maximum: 1000}}]
      responses:
        '200': {description: OK, content: {application/json: {schema: {type: object, required: [batches], properties: {batches: {type: array, items: {$ref: '#/components/schemas/Batch'}}}}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/batches/{batch}:
    parameters: [{name: batch, in: path, required: true, schema: {type: string}}]
    get:
      summary: A batch, with its time left and its failures by cause
      x-role: reader
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/BatchDetails'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/batches/{batch}/members:
    parameters: [{name: batch, in: path, required: true, schema: {type: string}}]
    get:
      summary: A page of a batch's nodes
      x-role: reader
      parameters:
      - {name: limit, in: query, description: Absent or 0 is 1000., schema: {type: integer, minimum: 0, maximum: 1000}}
      - {name: marker, in: query, description: The position of the last member seen., schema: {type: integer}}
      - {name: state, in: query, schema: {$ref: '#/components/schemas/MemberState'}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {type: object, required: [members], properties: {members: {type: array, items: {$ref: '#/components/schemas/Member'}}}}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/batches/{batch}/pause:
    parameters: [{name: batch, in: path, required: true, schema: {type: string}}]
    post:
      summary: Start no more runs
      x-role: admin
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Batch'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/batches/{batch}/resume:
    parameters: [{name: batch, in: path, required: true, schema: {type: string}}]
    post:
      summary: Let a paused batch go on
      x-role: admin
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Batch'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/batches/{batch}/abort:
    parameters: [{name: batch, in: path, required: true, schema: {type: string}}]
    post:
      summary: Abort the runs under way, and skip the rest
      x-role: admin
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Batch'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/batches/{batch}/retry:
    parameters: [{name: batch, in: path, required: true, schema: {type: string}}]
    post:
      summary: Start a new batch of the failed nodes
      x-role: admin
      requestBody: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/Guard'}}}}
      responses:
        '200': {description: What a dry run would start, content: {application/json: {schema: {$ref: '#/components/schemas/StartedBatch'}}}}
        '201': {description: Started, content: {application/json: {schema: {$ref: '#/components/schemas/StartedBatch'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/schedules:
    post:
      summary: Repeat a batch
      x-role: admin
      requestBody: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/NewSchedule'}}}}
      responses:
        '201': {description: Added, content: {application/json: {schema: {$ref: '#/components/schemas/Schedule'}}}}
        default: {$ref: '#/components/responses/Error'}
    get:
      summary: The schedules
      x-role: reader
      responses:
        '200': {description: OK, content: {application/json: {schema: {type: object, required: [schedules], properties: {schedules: {type: array, items: {$ref: '#/components/schemas/Schedule'}}}}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/schedules/{schedule}:
    parameters: [{name: schedule, in: path, required: true, schema: {type: string}}]
    delete:
      summary: Delete a schedule
      x-role: admin
      responses:
        '204': {description: Deleted}
        default: {$ref: '#/components/responses/Error'}
  /v1/schedules/{schedule}/pause:
    parameters: [{name: schedule, in: path, required: true, schema: {type: string}}]
    post:
      summary: Pause a schedule
      x-role: admin
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Schedule'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/schedules/{schedule}/resume:
    parameters: [{name: schedule, in: path, required: true, schema: {type: string}}]
    post:
      summary: Resume a schedule
      x-role: admin
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Schedule'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/fleet/report:
    get:
      summary: The verdicts and findings of a selection, with totals by rack and by cause
      x-role: viewer
      parameters:
        - {name: node, in: query, schema: {type: string}, description: 'Names, UUIDs or globs, with commas between them.'}
        - {name: where, in: query, schema: {type: array, items: {type: string}}, description: 'KEY=VALUE or KEY!=VALUE; repeatable.'}
        - {name: cause, in: query, schema: {type: string}, description: Only the nodes that are counted under it.}
        - {name: rma, in: query, schema: {type: boolean}, description: Only what is the vendor's to mend.}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/FleetReport'}}}}
        default: {$ref: '#/components/responses/Error'}
    post:
      summary: The same, for a selection that is too long for a URL
      x-role: viewer
      requestBody:
        required: true
        content:
          application/json:
            schema: {allOf: [{$ref: '#/components/schemas/Selection'}, {type: object, properties: {cause: {type: string}, rma: {type: boolean}}}]}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/FleetReport'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/introspection/{node}/verdict:
    parameters: [{$ref: '#/components/parameters/node'}]
    get:
      summary: The node as the report has it, with its findings of every kind
      x-role: viewer
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/NodeVerdict'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/introspection/{node}/expectation:
    parameters: [{$ref: '#/components/parameters/node'}]
    get:
      summary: A file that expects this server's hardware of all nodes of its model
      x-role: viewer
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [text, verdict]
                properties:
                  text: {type: string}
                  verdict: {$ref: '#/components/schemas/Verdict'}
        default: {$ref: '#/components/responses/Error'}
  /v1/introspection/{node}/accept:
    parameters: [{$ref: '#/components/parameters/node'}]
    post:
      summary: Accept the node's findings, until what is found changes
      x-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [reason]
              properties:
                reason: {type: string, maxLength: 500}
                findings: {$ref: '#/components/schemas/FindingChoice'}
                by: {type: string, maxLength: 100, description: The name to record where the service has no logins.}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Decided'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/introspection/{node}/withdraw:
    parameters: [{$ref: '#/components/parameters/node'}]
    post:
      summary: Make accepted findings count again
      x-role: admin
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, properties: {findings: {$ref: '#/components/schemas/FindingChoice'}}}}}
      responses:
        '200': {description: OK, content: {application/json: {schema: {$ref: '#/components/schemas/Decided'}}}}
        default: {$ref: '#/components/responses/Error'}
  /v1/fleet/findings:
    get:
      summary: The nodes that have findings of health
      x-role: viewer
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [nodes, measured]
                properties:
                  measured: {type: integer, description: How many nodes have had any of their health measured.}
                  nodes:
                    type: array
                    items:
                      type: object
                      required: [node, uuid, findings]
                      properties:
                        node: {type: string}
                        uuid: {type: string}
                        findings: {type: array, items: {$ref: '#/components/schemas/Finding'}}
        default: {$ref: '#/components/responses/Error'}
  /v1/fleet/cabling:
    parameters: [{$ref: '#/components/parameters/source'}]
    get:
      summary: Each link with its switch port
      x-role: viewer
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [links]
                properties:
                  links:
                    type: array
                    items:
                      type: object
                      required: [node, uuid, nic, mac, switch, switch_id, port, vlan, vlans, problem, summary]
                      properties:
                        node: {type: string}
                        uuid: {type: string}
                        nic: {type: string}
                        mac: {type: string}
                        switch: {type: string}
                        switch_id: {type: string}
                        port: {type: string}
                        vlan: {type: integer}
                        vlans: {type: array, items: {type: integer}, nullable: true}
                        problem: {type: string}
                        summary: {type: string}
        default: {$ref: '#/components/responses/Error'}
  /v1/fleet/find:
    parameters: [{$ref: '#/components/parameters/source'}, {$ref: '#/components/parameters/progress'}]
    post:
      summary: The nodes for which a Rego expression holds
      x-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {allOf: [{$ref: '#/components/schemas/Selection'}, {type: object, required: [expression], properties: {expression: {type: string}}}]}
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                description: Written as it is worked out. If error is set, the list is incomplete.
                required: [nodes]
                properties:
                  nodes:
                    type: array
                    items:
                      type: object
                      required: [uuid, name]
                      properties:
                        uuid: {type: string}
                        name: {type: string}
                        values: {type: array, items: {type: object}}
                        error: {type: string}
                  totals:
                    type: object
                    required: [searched, matched, errors, uninspected]
                    properties:
                      searched: {type: integer}
                      matched: {type: integer}
                      errors: {type: integer}
                      uninspected: {type: integer}
                  error: {type: string}
        default: {$ref: '#/components/responses/Error'}
  /boot/inspect.ipxe:
    get:
      summary: The iPXE script, if boot files are configured
      x-role: anyone
      security: []
      parameters:
      - name: mac
        in: query
        description: The machine's MAC, which puts the fetch in its timeline.
        schema: {type: string}
      responses:
        '200': {description: OK, content: {text/plain: {}}}
        default: {$ref: '#/components/responses/Error'}
  /boot/kernel:
    get:
      summary: The kernel
      x-role: anyone
      security: []
      parameters:
      - name: mac
        in: query
        description: The machine's MAC, which puts the fetch in its timeline.
        schema: {type: string}
      responses:
        '200': {description: OK, content: {application/octet-stream: {}}}
        default: {$ref: '#/components/responses/Error'}
  /boot/ramdisk:
    get:
      summary: The ramdisk
      x-role: anyone
      security: []
      parameters:
      - name: mac
        in: query
        description: The machine's MAC, which puts the fetch in its timeline.
        schema: {type: string}
      responses:
        '200': {description: OK, content: {application/octet-stream: {}}}
        default: {$ref: '#/components/responses/Error'}
  /boot/media/{file}:
    parameters:
    - name: file
      in: path
      required: true
      description: The name that the BMC was given. It works until the run ends.
      schema: {type: string}
    get:
      summary: The ISO of a run that boots by virtual media
      x-role: anyone
      security: []
      responses:
        '200': {description: OK, content: {application/vnd.efi-iso: {}}}
        '206': {description: A range, content: {application/vnd.efi-iso: {}}}
        default: {$ref: '#/components/responses/Error'}
    head:
      summary: The size of that ISO
      x-role: anyone
      security: []
      responses:
        '200': {description: OK}
        default: {$ref: '#/components/responses/Error'}
  /healthz:
    get:
      summary: The process is alive
      x-role: anyone
      security: []
      responses:
        '200': {description: OK, content: {text/plain: {}}}
        default: {$ref: '#/components/responses/Error'}
  /healthcheck:
    get:
      summary: /healthz, under OpenStack's name
      x-role: anyone
      security: []
      responses:
        '200': {description: OK, content: {text/plain: {}}}
        default: {$ref: '#/components/responses/Error'}
  /readyz:
    get:
      summary: The database and Temporal answer, and the process is not draining
      x-role: anyone
      security: []
      parameters:
      - name: exclude
        in: query
        description: A check to leave out.
        schema: {type: string, enum: [database, temporal]}
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [ready, draining, checks]
                properties:
                  ready: {type: boolean}
                  draining: {type: boolean}
                  checks: {type: object, additionalProperties: {type: boolean}}
        '503':
          description: Not ready
          content:
            application/json:
              schema:
                type: object
                required: [ready, draining, checks]
                properties:
                  ready: {type: boolean}
                  draining: {type: boolean}
                  checks: {type: object, additionalProperties: {type: boolean}}
        default: {$ref: '#/components/responses/Error'}
  /metrics:
    get:
      summary: Prometheus metrics
      x-role: reader
      responses:
        '200': {description: OK, content: {text/plain: {}}}
        default: {$ref: '#/components/responses/Error'}
components:
  securitySchemes:
    basic: {type: http, scheme: basic}
    keystone: {type: apiKey, in: header, name: X-Auth-Token}
  parameters:
    node:
      name: node
      in: path
      required: true
      description: The node's UUID or name.
      schema: {type: string}
    source:
      name: source
      in: query
      description: Which of a node's inventories to use. The default is the ramdisk's if there is one; for diff and explain, the newer.
      schema: {$ref: '#/components/schemas/Source'}
    progress:
      name: progress
      in: query
      description: 'If true, nodes also has entries such as {"progress": {"done": 40, "total": 900}}, at most two a second. They have no other key.'
      schema: {type: boolean, default: false}
    rule:
      name: rule
      in: path
      required: true
      description: The rule's UUID.
      schema: {type: string}
  responses:
    Error:
      description: 400 bad request, 401 no valid credentials, 403 wrong role, 404 not found, 406 unsupported version, 409 conflict or locked,
        413 body too large, 503 a peer is down.
      content: {application/json: {schema: {$ref: '#/components/schemas/Error'}}}
  schemas:
    AuditEntry:
      type: object
      required: [id, at, user, auth, outcome, what, node_count, nodes]
      properties:
        id: {type: string}
        at: {type: string, format: date-time}
        user: {type: string}
        auth: {type: string, enum: [none, basic, keystone, schedule]}
        user_id: {type: string}
        project: {type: string}
        project_id: {type: string}
        from: {type: string, description: The address of the connection.}
        forwarded_for: {type: string, description: 'The address in X-Forwarded-For or X-Real-IP, which a caller can forge.'}
        request: {type: string, description: The method and the route.}
        outcome: {type: string, enum: [done, failed, unknown], description: Only a change that was sent to Ironic or a BMC can be other than done.}
        what: {type: string}
        node_count: {type: integer}
        nodes:
          type: array
          items:
            type: object
            required: [uuid, name]
            properties:
              uuid: {type: string}
              name: {type: string, description: Before the change.}
              what: {type: string}
    Error:
      type: object
      required: [error]
      properties: {error: {type: object, required: [message], properties: {message: {type: string}}}}
    Link:
      type: object
      required: [href, rel]
      properties: {href: {type: string}, rel: {type: string}}
    Report:
      type: object
      description: What ironic-python-agent posts, up to 16 MiB. Any key may be absent, null or of a neighbouring type; unknown keys are kept.
      properties:
        inventory: {type: object}
        root_disk: {type: object}
        boot_interface: {type: string, nullable: true}
        error: {type: string, nullable: true}
        logs: {type: string, description: A tar.gz in base64.}
    NetworkAction:
      type: string
      enum: [add_inspection_network, remove_inspection_network, add_provisioning_network, remove_provisioning_network,
        add_cleaning_network, remove_cleaning_network, configure_tenant_networks, unconfigure_tenant_networks]
    NetworkChange:
      type: object
      required: [id, action, state, detail, error, started_at, finished_at, workflow_id]
      properties:
        id: {type: string}
        action: {$ref: '#/components/schemas/NetworkAction'}
        state: {type: string, enum: [waiting, finished, error]}
        detail: {type: string, description: What Neutron last said.}
        error: {type: string, nullable: true}
        started_at: {type: string, format: date-time}
        finished_at: {type: string, format: date-time, nullable: true}
        workflow_id: {type: string}
    Source:
      type: string
      enum: [ramdisk, bmc]
    State:
      type: string
      enum: [starting, waiting, processing, enrolling, reapplying, aborting, finished, error]
    Status:
      type: object
      required: [uuid, state, finished, error, started_at, finished_at, links]
      properties:
        uuid: {type: string}
        state: {$ref: '#/components/schemas/State'}
        finished: {type: boolean, description: True in the state error too.}
        error: {type: string, nullable: true}
        started_at: {type: string, description: 'UTC, without a zone.'}
        finished_at: {type: string, nullable: true}
        links: {type: array, items: {$ref: '#/components/schemas/Link'}}
        progress:
          type: object
          description: Present while the machine runs tests.
          required: [tests, test, percent]
          properties:
            tests: {type: array, items: {$ref: '#/components/schemas/Test'}}
            test: {$ref: '#/components/schemas/Test'}
            percent: {type: integer, description: Of that test.}
    Test: {type: string, enum: [cpu, memory, disk]}
    TestProgressReport:
      type: object
      required: [test_progress]
      properties:
        test_progress:
          type: object
          required: [run, test, percent]
          properties:
            run: {type: string}
            test: {$ref: '#/components/schemas/Test'}
            percent: {type: integer}
    Finding:
      type: object
      required: [kind, severity, check, part, expected, found, summary]
      properties:
        id: {type: string, description: The same for as long as the same is found. The routes of health leave it out.}
        kind: {type: string, enum: [hardware, firmware, cabling, health, policy, bmc, no_report]}
        severity: {type: string, enum: [warn, fail]}
        check: {type: string, description: The way of measuring that found it. It stands until that measures the part again.}
        part: {type: string}
        slot: {type: string}
        serial: {type: string, description: Of the part.}
        redfish_path: {type: string, description: Of a part that a BMC names.}
        expected: {type: string}
        found: {type: string}
        summary: {type: string}
        other_node: {type: string, description: 'A node that it also concerns, such as the other end of a swap.'}
        accepted:
          type: object
          required: [by, reason, at]
          properties: {by: {type: string}, reason: {type: string}, at: {type: string, format: date-time}}
    FindingChoice: {type: array, items: {type: string}, description: 'IDs, kinds or checks. Without any, all the findings.'}
    Verdict: {type: string, enum: [pass, warn, fail, unknown]}
    Decided:
      type: object
      required: [uuid, name, verdict, findings]
      properties:
        uuid: {type: string}
        name: {type: string}
        verdict: {$ref: '#/components/schemas/Verdict'}
        findings: {type: array, items: {$ref: '#/components/schemas/Finding'}, description: Those that changed.}
    NodeVerdict:
      type: object
      required: [uuid, name, rack, maker, model, serial, state, verdict, findings, not_measured]
      properties:
        uuid: {type: string}
        name: {type: string}
        rack: {type: string}
        maker: {type: string}
        model: {type: string}
        serial: {type: string, description: 'As found, or else as the sheet has it.'}
        state: {type: string, description: Of its latest run; empty if it has had none.}
        provision_state: {type: string}
        maintenance: {type: boolean}
        verdict: {$ref: '#/components/schemas/Verdict'}
        findings:
          type: array
          items:
            allOf:
              - {$ref: '#/components/schemas/Finding'}
              - type: object
                required: [cause, action, rma]
                properties:
                  cause: {type: string}
                  action: {type: string, description: What to do.}
                  rma: {type: boolean, description: 'It is the vendor''s to mend, unless it is accepted.'}
        not_measured:
          type: array
          items: {type: object, required: [check, reason], properties: {check: {type: string}, part: {type: string}, reason: {type: string}}}
    VerdictTotals:
      type: object
      required: [nodes, pass, warn, fail, unknown]
      properties: {nodes: {type: integer}, pass: {type: integer}, warn: {type: integer}, fail: {type: integer}, unknown: {type: integer}}
    FleetReport:
      type: object
      required: [made_at, selection, revision, rma, totals, racks, causes, nodes, warnings]
      properties:
        made_at: {type: string, format: date-time}
        selection: {type: string}
        revision: {type: string}
        rma: {type: boolean}
        totals: {$ref: '#/components/schemas/VerdictTotals'}
        racks:
          type: array
          items: {allOf: [{$ref: '#/components/schemas/VerdictTotals'}, {type: object, required: [rack], properties: {rack: {type: string}}}]}
        causes:
          type: array
          items:
            type: object
            required: [cause, kind, severity, action, count, nodes]
            properties:
              cause: {type: string}
              kind: {type: string, description: Empty for nodes whose verdict is unknown.}
              severity: {type: string}
              action: {type: string}
              count: {type: integer}
              nodes: {type: array, items: {type: string}}
        nodes: {type: array, items: {$ref: '#/components/schemas/NodeVerdict'}}
        warnings: {type: array, items: {type: string}, description: 'Files that select no node, and planned cables of no node.'}
    BySelection:
      type: boolean
      description: Refuse with 409 a node that is in maintenance, in service or being inspected.
    BootEdit:
      type: object
      description: How the node boots the ramdisk. Refused with ironic.url. Until an upgrade is finalized, only pxe is taken.
      properties:
        by: {type: string, enum: [pxe, virtual-media]}
        ip: {type: string, description: 'A static address with its prefix length, or dhcp to remove it.'}
        gateway: {type: string}
        dns: {type: string, description: Up to three addresses with commas between them.}
    NodeEdit:
      type: object
      properties:
        boot: {$ref: '#/components/schemas/BootEdit'}
        name: {type: string}
        set_extra: {type: object, additionalProperties: {type: string}}
        remove_extra: {type: array, items: {type: string}}
        add_traits: {type: array, items: {type: string}}
        remove_traits: {type: array, items: {type: string}}
        bmc:
          type: object
          properties:
            protocol: {type: string, enum: [ipmi, redfish, ilo, irmc, drac], description: Needed for a node with settings for several or none.}
            address: {type: string}
            username: {type: string}
            password: {type: string, format: password}
    NodeSummary:
      type: object
      required: [uuid, name, driver, provision_state, power_state, maintenance, maintenance_reason, auto_discovered, properties, traits, inspection]
      properties:
        uuid: {type: string}
        name: {type: string}
        driver: {type: string}
        redfish: {type: boolean, description: 'It names a Redfish BMC, which the bmc method can read.'}
        provision_state: {type: string}
        power_state: {type: string}
        maintenance: {type: boolean}
        maintenance_reason: {type: string}
        auto_discovered: {type: boolean}
        properties: {type: object}
        traits: {type: array, items: {type: string}}
        inspection: {allOf: [{$ref: '#/components/schemas/Status'}], nullable: true}
        extra: {type: object, description: Without the objects in it.}
        verdict: {type: string, enum: [pass, warn, fail, unknown]}
        maker: {type: string}
        model: {type: string}
        serial: {type: string}
    Selection:
      type: object
      properties:
        nodes: {type: array, items: {type: string}, description: 'Names, UUIDs and globs.'}
        where: {type: array, items: {type: string, example: rack=R1}, description: Tests that must all hold.}
    Found:
      type: object
      required: [matches]
      properties:
        more: {type: integer, description: How many matches lie beyond the first 1000.}
        matches:
          type: array
          items:
            type: object
            required: [node, uuid, kind, value, present]
            properties:
              node: {type: string}
              uuid: {type: string}
              rack: {type: string}
              kind: {type: string, enum: [name, uuid, hostname, serial, bmc_address, mac, switch_port, disk, memory, gpu, power_supply]}
              value: {type: string}
              part: {type: string}
              present: {type: boolean, description: False if the part or the cable was there before.}
              since: {type: string, format: date-time}
              until: {type: string, format: date-time}
    BatchOptions:
      type: object
      properties:
        method: {type: string, enum: [ramdisk, bmc], default: ramdisk}
        tests: {type: array, items: {$ref: '#/components/schemas/Test'}}
        test_seconds: {type: integer, description: For each test.}
        at_once: {type: integer, minimum: 0, maximum: 2000, default: 20}
        per_rack: {type: integer, minimum: 0, description: 0 is no limit.}
        max_failures: {type: integer, minimum: 0, description: At which it pauses itself; 0 is never.}
    BatchRequest:
      allOf:
      - {$ref: '#/components/schemas/Selection'}
      - {$ref: '#/components/schemas/BatchOptions'}
      - {type: object, properties: {all: {type: boolean, description: Must be true if there are no nodes and no where.}}}
    Guard:
      type: object
      properties:
        dry_run: {type: boolean}
        confirmed: {type: array, nullable: true, items: {type: string}, description: 'If given, the UUIDs of the only nodes that may be inspected.'}
    Batch:
      allOf:
      - {$ref: '#/components/schemas/BatchOptions'}
      - type: object
        required: [id, state, selection, total, pending, running, finished, failed, skipped, started_at, finished_at]
        properties:
          id: {type: string}
          state: {type: string, enum: [running, paused, finished, aborted]}
          reason: {type: string, description: Why it paused itself.}
          selection: {type: string}
          schedule: {type: string}
          total: {type: integer}
          pending: {type: integer}
          running: {type: integer}
          finished: {type: integer}
          failed: {type: integer}
          skipped: {type: integer}
          started_at: {type: string, format: date-time}
          finished_at: {type: string, format: date-time, nullable: true, description: Null while any member is pending or running.}
    StartedBatch:
      allOf:
      - {$ref: '#/components/schemas/Batch'}
      - {type: object, required: [members], properties: {members: {type: array, items: {$ref: '#/components/schemas/Member'}}}}
    BatchDetails:
      allOf:
      - {$ref: '#/components/schemas/Batch'}
      - type: object
        required: [seconds_left, failures, skips]
        properties:
          seconds_left: {type: integer, nullable: true}
          failures: {type: array, items: {$ref: '#/components/schemas/Cause'}}
          skips: {type: array, items: {$ref: '#/components/schemas/Cause'}}
    Cause:
      type: object
      required: [reason, count, nodes]
      properties:
        reason: {type: string}
        count: {type: integer}
        nodes: {type: array, items: {type: string}, description: The first 20.}
    MemberState: {type: string, enum: [pending, running, finished, failed, skipped]}
    Member:
      type: object
      required: [position, node, uuid, state]
      properties:
        position: {type: integer}
        node: {type: string}
        uuid: {type: string}
        rack: {type: string}
        state: {$ref: '#/components/schemas/MemberState'}
        run: {type: string}
        reason: {type: string}
    NewSchedule:
      type: object
      required: [name, batch]
      properties:
        name: {type: string}
        cron: {type: string, example: 0 2 * * *}
        time_zone: {type: string, description: Of cron; UTC if absent.}
        every_seconds: {type: integer, description: In place of cron.}
        batch: {$ref: '#/components/schemas/BatchRequest'}
    Schedule:
      allOf:
      - {$ref: '#/components/schemas/NewSchedule'}
      - type: object
        required: [paused]
        properties:
          paused: {type: boolean}
          next_at: {type: string, format: date-time}
          last_at: {type: string, format: date-time}
          last_batch: {type: string}
          last_note: {type: string, description: Why it started no batch when it was last due.}
    Change:
      type: object
      required: [part, id, action, before, after, lost, summary]
      properties:
        part: {type: string, enum: [system, firmware, cpu, memory, disk, nic, link, pci_device]}
        id: {type: string}
        action: {type: string, enum: [added, removed, changed]}
        before: {nullable: true}
        after: {nullable: true}
        lost: {type: boolean, description: Hardware has gone or shrunk.}
        summary: {type: string}
    DiffEnd:
      type: object
      required: [run, reported_at]
      properties: {run: {type: string}, reported_at: {type: string, format: date-time}}
    Printed:
      type: array
      description: What the policies gave to print, without secrets.
      items:
        type: object
        required: [file, line, text]
        properties:
          file: {type: string}
          line: {type: integer}
          text: {type: string}
    Effect:
      type: object
      required: [kind, key]
      properties:
        kind: {type: string}
        key: {type: string}
        value: {nullable: true}
        remove: {type: boolean}
        policy: {type: string}
        file: {type: string}
        line: {type: integer}
        rule: {type: string}
        description: {type: string}
    NewRule:
      type: object
      description: docs/rules.md has the conditions and actions.
      required: [actions]
      properties:
        uuid: {type: string}
        description: {type: string, nullable: true}
        scope: {type: string, nullable: true}
        revert: {type: boolean}
        conditions: {type: array, items: {type: object}}
        actions: {type: array, items: {type: object}}
    RuleSummary:
      type: object
      required: [uuid, description, scope, revert, links]
      properties:
        uuid: {type: string}
        description: {type: string, nullable: true}
        scope: {type: string, nullable: true}
        revert: {type: boolean}
        links: {type: array, items: {$ref: '#/components/schemas/Link'}}
    Rule:
      allOf:
      - {$ref: '#/components/schemas/RuleSummary'}
      - type: object
        required: [conditions, actions]
        properties:
          conditions: {type: array, items: {type: object}}
          actions: {type: array, items: {type: object}}
