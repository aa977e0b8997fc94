import { useState } from 'preact/hooks';
import { api } from '../api.ts';
import { useAction } from '../hooks.ts';
import icon from '../icon.svg';
import { Field, submitting } from '../parts/field.tsx';
import { Heading } from '../parts/heading.tsx';
import { Failure } from '../parts/states.tsx';
import { signIn } from '../session.ts';

export function SignIn({ reason }: { reason?: string }) {
  const [secret, setSecret] = useState('');
  const { run, isBusy, error } = useAction();
  async function check() {
    await api('admin/status', { secret: secret.trim() });
    signIn(secret.trim());
  }
  return (
    <main class="sign-in">
      <form class="panel stack" onSubmit={submitting(() => run(check))}>
        <img src={icon} alt="" width="40" height="40" />
        <Heading title="Sign in to Pegboard" />
        <Field
          label="Admin secret"
          type="password"
          required
          value={secret}
          onChange={setSecret}
          help="The value of PEGBOARD_ADMIN_SECRET, or of admin.secret in pegboard.yaml."
        />
        <Failure error={error ?? (reason && !isBusy ? new Error(reason) : undefined)} />
        <button class="primary" aria-disabled={isBusy}>
          Sign in
        </button>
      </form>
    </main>
  );
}
